import { stringify } from "csv-stringify/sync";
import { printable } from "./terminal.ts";

/** A list of words or numbers is joined by commas, and any other structure is JSON. */
function cellOf(value: unknown): string {
  if (value === null || value === undefined) return "";
  const isFlat =
    typeof value !== "object" || (Array.isArray(value) && value.every((each) => typeof each !== "object"));
  // A cell can hold line breaks and tabs. Other controls could move a terminal's cursor.
  return (isFlat ? String(value) : JSON.stringify(value)).replace(/(?:[^\r\n\t]|\r(?!\n))+/g, printable);
}

/** A line for each row. A cell that a spreadsheet would take for a formula gets an apostrophe in front. */
export function csvLines(rows: unknown[][]): string {
  return stringify(
    rows.map((row) => row.map(cellOf)),
    // Some spreadsheets also split cells at a semicolon or a tab.
    { escape_formulas: true, quoted_match: /[;\t\r\n]/ },
  );
}
