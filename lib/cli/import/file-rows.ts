import { stat } from "node:fs/promises";
import { badInput } from "../failure.ts";
import { nameOfFile, readText, STANDARD_INPUT, unreadable } from "../files/text.ts";
import { csvRows } from "./csv.ts";
import { LINE_BREAK, layoutOf } from "./csv-layout.ts";
import { jsonArrayRows } from "./json-array.ts";
import { jsonLinesRows } from "./json-lines.ts";
import type { FileRow } from "./row.ts";

export async function requireRegularFile(path: string): Promise<void> {
  const refuseUnread = (error: unknown): Promise<never> => Promise.reject(unreadable(path, error));
  if (path === STANDARD_INPUT || !(await stat(path).catch(refuseUnread)).isFile())
    throw badInput(`${nameOfFile(path)} must be a regular file: it is checked whole, then read again.`);
}

const ENCODING_ADVICE =
  "Name its encoding, as in --encoding windows-1252 (Excel's plain CSV in the West) or utf-16le, or save it as UTF-8.";

/** As much as one read gives, after any blank lines. */
async function startOf(pieces: AsyncIterable<string>): Promise<string> {
  let start = "";
  for await (const piece of pieces) {
    start += piece;
    if (piece.trim() !== "") break;
  }
  return start;
}

async function* textFrom(pieces: AsyncIterable<string>, offset: number): AsyncGenerator<string> {
  let toSkip = offset;
  for await (const piece of pieces) {
    yield piece.slice(toSkip);
    toSkip = Math.max(0, toSkip - piece.length);
  }
}

/** The rows of a JSON Lines, JSON or CSV file. */
export async function* fileRows(path: string, encoding?: string): AsyncGenerator<FileRow> {
  const text = (): AsyncGenerator<string> => readText(path, { encoding, advice: ENCODING_ADVICE });
  const start = await startOf(text());
  if (start.trim() === "") return;
  if (/^\s*\[\s*[{\]]/.test(start) || (/^\s*\[/.test(start) && /\.json$/i.test(path))) {
    return yield* jsonArrayRows(text());
  }
  if (/^\s*\{/.test(start) || /\.(json|jsonl|ndjson)$/i.test(path)) return yield* jsonLinesRows(text());
  // A title need not be valid CSV, so the parser never sees it.
  const layout = layoutOf(start);
  const breakAbove = [...start.matchAll(LINE_BREAK)][layout.line - 2];
  yield* csvRows(textFrom(text(), breakAbove ? breakAbove.index + breakAbove[0].length : 0), layout);
}
