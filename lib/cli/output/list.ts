import { once } from "node:events";
import { type Command, Option } from "commander";
import { MAX_PAGE_SIZE } from "../../../shared/contract/size-limits.ts";
import type { Listing } from "../../client/index.ts";
import { parseCount } from "../option-values.ts";
import { csvLines } from "./csv.ts";
import { ProgressLine } from "./progress.ts";
import { type Columns, printTable } from "./table.ts";
import { counted, note, printable, warn } from "./terminal.ts";

export interface ListFlags {
  json?: boolean;
  csv?: boolean;
  limit?: number;
}

const DEFAULT_LIMIT = 50;

export function withListOptions(command: Command): Command {
  return command
    .option("-n, --limit <count>", `list at most this many (default: ${DEFAULT_LIMIT})`, parseCount)
    .addOption(new Option("--all", "list every match").conflicts("limit"))
    .addOption(new Option("--csv", "export every match, with all its fields").conflicts("json"))
    .hook("preAction", () => {
      const { limit, all, csv } = command.opts();
      if (!limit && !all && !csv) command.setOptionValue("limit", DEFAULT_LIMIT);
    });
}

/** One more than the limit shows whether the list goes on. */
export function pageOptions({ limit = Infinity }: ListFlags): { pageSize: number } {
  return { pageSize: Math.min(limit + 1, MAX_PAGE_SIZE) };
}

/** Hands over one page at a time, and returns what to say of the rows that the output lacks. */
async function readPages<Row>(
  listing: Pick<Listing<Row>, "page">,
  { limit = Infinity, json, csv }: ListFlags,
  take: (rows: Row[]) => unknown,
): Promise<{ count: number; isCut: boolean; keptSince: string | undefined }> {
  // Rows that go to the terminal are their own progress.
  const progress = (json || csv) && process.stdout.isTTY ? undefined : new ProgressLine();
  let count = 0;
  try {
    for (let cursor: string | undefined; ; ) {
      const { items, nextCursor, keptSince } = await listing.page(cursor);
      const isCut = count + items.length > limit;
      const rows = items.slice(0, limit - count);
      await take(rows);
      count += rows.length;
      if (isCut || nextCursor === undefined) return { count, isCut, keptSince };
      progress?.count("Read", count);
      cursor = nextCursor;
    }
  } finally {
    progress?.clear();
  }
}

/** Waits for a slow reader, so that pages do not pile up in memory. */
async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

interface Format<Row> {
  take(rows: Row[]): unknown;
  end(count: number): unknown;
}

function asJson<Row>(): Format<Row> {
  let written = 0;
  return {
    take: (rows) =>
      write(rows.map((row) => `${written++ ? "," : "["}${printable(JSON.stringify(row))}\n`).join("")),
    end: (count) => write(count === 0 ? "[]\n" : "]\n"),
  };
}

function asCsv<Row>(noun: string, fields: (keyof Row)[]): Format<Row> {
  // They go with the first page, so that a call that is refused prints nothing.
  const headings: unknown[][] = [fields];
  return {
    take: (rows) =>
      write(csvLines([...headings.splice(0), ...rows.map((row) => fields.map((field) => row[field]))])),
    end: (count) => note(`Exported ${counted(count, noun.replace(/ies$/, "y").replace(/s$/, ""), noun)}.`),
  };
}

function asTable<Row>(noun: string, columns: Columns<Row>): Format<Row> {
  const all: Row[] = [];
  return {
    take: (rows) => all.push(...rows),
    end: (count) => (count === 0 ? note(`No ${noun}.`) : printTable(columns, all)),
  };
}

/** As a table, or as JSON or CSV that is written as the pages arrive. */
export async function printList<Row>(
  noun: string,
  listing: Pick<Listing<Row>, "page">,
  columns: Columns<Row>,
  flags: ListFlags,
  csvFields: (keyof Row)[] = [],
): Promise<void> {
  const format = flags.csv ? asCsv(noun, csvFields) : flags.json ? asJson<Row>() : asTable(noun, columns);
  const { count, isCut, keptSince } = await readPages(listing, flags, format.take);
  await format.end(count);
  if (isCut) note(`Only the first ${flags.limit} are listed; --all lists the rest.`);
  else if (keptSince) {
    warn(
      `Part of the period is past retention: ${noun} that ended before ${keptSince} are no longer kept, so they may be missing here.`,
    );
  }
}
