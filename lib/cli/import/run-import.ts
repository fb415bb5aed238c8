import { parseTags } from "../../../shared/rules/tags.ts";
import { parseTimezone } from "../../../shared/rules/time-zones.ts";
import { type ApiFlags, connect } from "../connection.ts";
import { badInput, Failure, toFailure } from "../failure.ts";
import { ProgressLine } from "../output/progress.ts";
import { counted, note, print, printJson, warn } from "../output/terminal.ts";
import { checkFile } from "./check-file.ts";
import { type Checkpoint, checkpointPath, loadCheckpoint, saveCheckpoint } from "./checkpoint.ts";
import { type DryRun, dryRunOf, printDryRun } from "./dry-run.ts";
import { requireRegularFile } from "./file-rows.ts";
import type { RowOptions } from "./items.ts";
import { type ResumeChoices, resumeFrom } from "./resume.ts";
import { sendFile } from "./send-file.ts";

export interface ImportFlags extends ApiFlags, RowOptions, ResumeChoices {
  dryRun?: boolean;
}

function warnOfSurprises({ skipped, firstSkippedLine, replaced, unchanged }: Checkpoint): void {
  if (replaced > 0)
    note(`${counted(replaced, "row")} replaced a pending trigger of the same customKey or id.`);
  if (unchanged)
    note(`${counted(unchanged, "row")} changed nothing: the trigger of that customKey is kept, or was sent.`);
  if (skipped === 0) return;
  warn(
    `${counted(skipped, "row is", "rows are")} in the past, so stored as skipped and NOT sent (the first is on line ${firstSkippedLine}).`,
  );
  note("`duecall triggers --status skipped` lists skipped triggers, and `duecall replay` sends them now.");
}

function printResult(
  rows: number,
  alreadyImported: number,
  checkpoint: Checkpoint,
  flags: ImportFlags,
  dryRun?: DryRun,
): void {
  const imported = rows - alreadyImported;
  const { skipped, replaced } = checkpoint;
  if (flags.json) {
    printJson({
      rows,
      imported,
      alreadyImported,
      skipped,
      replaced,
      dryRun: flags.dryRun ?? false,
      ...dryRun,
    });
  } else if (imported === 0) {
    print(
      `Nothing to do: ${counted(rows, "row was", "rows were")} imported before. --again imports them anew.`,
    );
  } else {
    if (dryRun) printDryRun(dryRun);
    const before = alreadyImported > 0 ? `, after ${counted(alreadyImported, "row")} imported before` : "";
    print(`${flags.dryRun ? "Would import" : "Imported"} ${counted(imported, "row")}${before}`);
    const [tag] = flags.tag ?? [];
    if (tag && !dryRun)
      note(
        `\`duecall triggers --tag ${tag}\` lists them, and \`duecall cancel --tag ${tag}\` undoes the import.`,
      );
  }
}

/** So that a bad option is refused once, and not on every row. */
function checkedFlags(flags: ImportFlags): ImportFlags {
  const tag = flags.tag && parseTags(flags.tag, "--tag");
  if (tag?.length === 0) throw badInput("--tag must not be empty.");
  if (flags.timezone !== undefined) parseTimezone(flags.timezone, "--timezone");
  return { ...flags, tag };
}

export async function runImport(path: string, givenFlags: ImportFlags): Promise<void> {
  const flags = checkedFlags(givenFlags);
  const duecall = connect(flags);
  await requireRegularFile(path);
  const savedAt = checkpointPath((await duecall.project()).project.id, path);
  const earlier = loadCheckpoint(savedAt);
  const file = await checkFile(path, flags, earlier);
  if (file.rows === 0) throw badInput(`${path} has no rows.`);
  const checkpoint = { ...resumeFrom(earlier, file, flags, Date.now()), sample: file.sample };
  const alreadyImported = checkpoint.stored.rows;
  if (flags.dryRun) {
    return printResult(
      file.rows,
      alreadyImported,
      checkpoint,
      flags,
      await dryRunOf(path, flags, alreadyImported),
    );
  }

  const progress = new ProgressLine();
  const stop = new AbortController();
  // Only once, so that a second Ctrl-C ends the process without waiting for the batch under way.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  const onCheckpoint = (): void => {
    saveCheckpoint(savedAt, checkpoint);
    progress.bar("Importing", checkpoint.stored.rows, file.rows);
  };
  try {
    await sendFile({ duecall, path, options: flags, checkpoint, onCheckpoint, stop: stop.signal });
  } catch (error) {
    const { kind, message } = toFailure(error);
    const soFar = `${checkpoint.stored.rows.toLocaleString("en-US")} of ${counted(file.rows, "row")} imported so far.`;
    throw new Failure(kind, message, [`${soFar} Run the same command again to go on, without doubles.`]);
  } finally {
    progress.clear();
    warnOfSurprises(checkpoint);
  }
  printResult(file.rows, alreadyImported, checkpoint, flags);
}
