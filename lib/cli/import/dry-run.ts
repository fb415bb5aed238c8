import { isMissed } from "../../../shared/rules/missed-times.ts";
import { cronOf } from "../../../shared/rules/schedules/kinds.ts";
import { parseTimezone, toWallTime } from "../../../shared/rules/time-zones.ts";
import { resolveTiming } from "../../../shared/rules/timing.ts";
import { maskUrl } from "../../../shared/sending/target-url.ts";
import { timingInputOf } from "../files/item.ts";
import { Problems } from "../files/problems.ts";
import { type Columns, printTable } from "../output/table.ts";
import { counted, print } from "../output/terminal.ts";
import { importRows, type RowOptions } from "./items.ts";

const SHOWN_ROWS = 5;

interface UnderstoodRow {
  line: number;
  /** For a cron, its first run. */
  scheduledAt: string;
  timezone: string;
  cron: string | null;
  method: string | undefined;
  url: string;
  tags: readonly string[];
  customKey: string | null;
}

export interface DryRun {
  firstRows: UnderstoodRow[];
  /** Of the rows that name none. */
  timezone: string;
  past: number;
  /** Those of the past rows that would be stored as `skipped`. */
  wouldSkip: number;
}

const COLUMNS: Columns<UnderstoodRow> = {
  LINE: (row) => row.line,
  // With the month in words, so that a wrong date order shows.
  "LOCAL TIME": ({ scheduledAt, timezone }) =>
    new Date(toWallTime(Date.parse(scheduledAt), timezone)).toUTCString().replace(" GMT", ""),
  ZONE: (row) => row.timezone,
  UTC: (row) => row.scheduledAt,
  REQUEST: (row) => `${row.method} ${row.url}`,
  TAGS: (row) => row.tags.join(",") || null,
  KEY: (row) => row.customKey,
  RECURS: (row) => row.cron,
};

/** What importing a checked file would do, leaving out the rows that were imported before. */
export async function dryRunOf(path: string, options: RowOptions, alreadyImported: number): Promise<DryRun> {
  const now = Date.now();
  const result: DryRun = {
    firstRows: [],
    timezone: parseTimezone(options.timezone ?? "UTC", "--timezone"),
    past: 0,
    wouldSkip: 0,
  };
  for await (const { item, line, number } of importRows(path, options, new Problems(path))) {
    if (number <= alreadyImported) continue;
    const timing = resolveTiming(timingInputOf(item), now, String);
    const isCron = timing.kind === "recurring";
    if (!isCron && timing.isPast) result.past++;
    if (!isCron && isMissed(timing, item.runMissed, now)) result.wouldSkip++;
    if (result.firstRows.length === SHOWN_ROWS) continue;
    result.firstRows.push({
      line,
      scheduledAt: new Date(isCron ? timing.firstRunAt : timing.at).toISOString(),
      timezone: timing.timezone ?? "UTC",
      cron: isCron ? (cronOf(timing.schedule) ?? timing.schedule) : null,
      method: item.method,
      url: maskUrl(String(item.url)),
      tags: item.tags ?? [],
      customKey: item.customKey ?? null,
    });
  }
  return result;
}

export function printDryRun({ firstRows, timezone, past, wouldSkip }: DryRun): void {
  if (firstRows.length === 0) return;
  printTable(COLUMNS, firstRows);
  print(
    `A time with no offset is read in ${timezone}, unless its row names a zone. --timezone sets another.`,
  );
  const fates = [
    wouldSkip > 0 && `${wouldSkip.toLocaleString("en-US")} would be skipped and NOT sent`,
    past > wouldSkip && `${(past - wouldSkip).toLocaleString("en-US")} would be sent at once`,
  ].filter(Boolean);
  print(`${counted(past, "row is", "rows are")} in the past${past > 0 ? `: ${fates.join(", ")}` : ""}.`);
}
