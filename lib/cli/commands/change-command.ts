import type { Command } from "commander";
import type { ManyOptions, ManyProgress, TriggerFilter } from "../../client/index.ts";
import { type ApiFlags, apiCommand } from "../connection.ts";
import { badInput } from "../failure.ts";
import { once } from "../option-values.ts";
import { counted, note, print, printJson } from "../output/terminal.ts";
import { type FilterFlags, filterOf, withFilterOptions } from "../trigger-filter.ts";

export interface ChangeFlags extends ApiFlags, FilterFlags {
  dryRun?: boolean;
  asOf?: string;
  idempotencyKey?: string;
}

/** A command that acts on one trigger, or on all that match filters. */
export function changeCommand(program: Command, name: string, summary: string): Command {
  return withFilterOptions(apiCommand(program, `${name} [trigger-id]`, summary))
    .option("--dry-run", "only count what the filters match")
    .option("--as-of <time>", "from a dry run: leaves out triggers created after its count", once)
    .option("--idempotency-key <key>", "with filters: makes repeating this command safe for 24 hours");
}

export function hasFilterOptions({ dryRun, asOf, idempotencyKey }: ChangeFlags): boolean {
  return [dryRun, asOf, idempotencyKey].some((value) => value !== undefined);
}

export function checkedFilter(id: string | undefined, flags: ChangeFlags): TriggerFilter {
  const filter = filterOf(flags);
  const hasFilter = Object.keys(filter).length > 0;
  if (id === undefined && !hasFilter)
    throw badInput("Name a trigger by its id, or give at least one filter.");
  if (id !== undefined && (hasFilter || hasFilterOptions(flags))) {
    throw badInput(
      "A trigger's id cannot be combined with filters, --dry-run, --as-of or --idempotency-key.",
    );
  }
  return filter;
}

export function printCount(
  { count, byKind, asOf }: ManyProgress,
  [verb, pastTense]: [string, string],
  { json, dryRun = false }: ChangeFlags,
): void {
  const kinds = Object.entries(byKind ?? {}).flatMap(([kind, number]) =>
    number > 0 ? `${kind}: ${number}` : [],
  );
  const split = byKind && byKind["one-shot"] < count ? ` (${kinds.join(", ")})` : "";
  if (json) printJson({ count, dryRun, byKind, asOf });
  else print(`${dryRun ? `Would ${verb}` : pastTense} ${counted(count, "trigger")}${split}`);
  if (asOf && count > 0 && !json)
    note(`To leave out triggers that come after this count, add --as-of ${asOf}`);
}

export async function changeMany(
  change: (options: ManyOptions) => Promise<number>,
  verbs: [verb: string, pastTense: string],
  flags: ChangeFlags,
): Promise<void> {
  const { dryRun, asOf, idempotencyKey } = flags;
  let total: ManyProgress = { count: 0 };
  await change({
    dryRun,
    asOf,
    idempotencyKey,
    onProgress: (progress) => {
      total = progress;
    },
  });
  printCount(total, verbs, flags);
}
