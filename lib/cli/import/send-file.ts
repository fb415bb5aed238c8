import { type Duecall, DuecallError } from "../../client/index.ts";
import { Failure } from "../failure.ts";
import { Problems, withLine } from "../files/problems.ts";
import { type Batch, batchesOf } from "./batches.ts";
import type { Checkpoint } from "./checkpoint.ts";
import { digestOf, importRows, type RowOptions } from "./items.ts";

export interface Import {
  duecall: Duecall;
  path: string;
  options: RowOptions;
  /** Kept up to date as the import goes. */
  checkpoint: Checkpoint;
  onCheckpoint(): void;
  /** Stops the import between two batches. */
  stop: AbortSignal;
}

/** A refusal of the rows themselves would have met every earlier try too, so none of them was stored. */
function refusesRows(error: unknown): boolean {
  const ofTheCaller = ["Unauthorized", "Forbidden", "Throttled", "UnexpectedReply"];
  return error instanceof DuecallError && error.isRefusal && !ofTheCaller.includes(error.tag);
}

async function sendBatch({ duecall, checkpoint, onCheckpoint }: Import, { rows, end }: Batch): Promise<void> {
  checkpoint.inDoubt ??= { ...end, sentAt: Date.now() };
  checkpoint.isFinished = false;
  onCheckpoint();
  try {
    const idempotencyKey = `import-${digestOf(checkpoint.salt + end.digest)}`;
    const replies = await duecall.bulk(
      rows.map((row) => row.item),
      { idempotencyKey },
    );
    const skipped = rows.filter((_, index) => replies[index]?.status === "skipped");
    checkpoint.skipped += skipped.length;
    checkpoint.firstSkippedLine ??= skipped[0]?.line;
    const countOf = (operation: string): number =>
      replies.filter((reply) => reply.operation === operation).length;
    checkpoint.replaced += countOf("reschedule");
    checkpoint.unchanged = (checkpoint.unchanged ?? 0) + countOf("unchanged");
    checkpoint.stored = end;
    checkpoint.inDoubt = undefined;
  } catch (error) {
    if (refusesRows(error)) checkpoint.inDoubt = undefined;
    throw withLine(
      error,
      rows.map((row) => row.line),
    );
  } finally {
    onCheckpoint();
  }
}

/** Sends the rows that the checkpoint doesn't cover, a batch at a time. */
export async function sendFile(job: Import): Promise<void> {
  const problems = new Problems(job.path);
  // The file was checked, so a problem now means that it is being written to.
  const requireUnchanged = (): void => {
    if (problems.count > 0) throw new Failure("badInput", `${job.path} changed during the import.`);
  };
  for await (const batch of batchesOf(importRows(job.path, job.options, problems), job.checkpoint)) {
    requireUnchanged();
    if (job.stop.aborted) throw new Failure("interrupted", "Interrupted.");
    await sendBatch(job, batch);
  }
  requireUnchanged();
  job.checkpoint.isFinished = true;
  job.onCheckpoint();
}
