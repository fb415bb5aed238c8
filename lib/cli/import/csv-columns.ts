import { ItemSchema } from "../../../shared/contract/requests.ts";
import { quote, refuse } from "../../../shared/rules/refusal.ts";
import { isJsonObject } from "../../../shared/runtime/json.ts";
import { UnreadableRow } from "./row.ts";

/** A column with no heading is undefined. Spreadsheets leave those at the end. */
export type Column = { field: string } | { header: string } | { ignored: true } | undefined;

export const REQUIRED_COLUMNS = ["url", "scheduledAt"];
const FIELDS = Object.keys(ItemSchema.entries);

const lettersOf = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

export function fieldNamed(heading: string): string | undefined {
  return FIELDS.find((name) => lettersOf(name) === lettersOf(heading));
}

function columnOf(heading: string, line: number): Column {
  if (heading === "") return undefined;
  if (heading.startsWith("#")) return { ignored: true };
  const header = /^header\s*:\s*(.+)$/i.exec(heading)?.[1];
  if (header !== undefined) return { header };
  const field = fieldNamed(heading);
  if (field !== undefined) return { field };
  throw new UnreadableRow(
    line,
    `unknown column ${quote(heading)}. Expected ${FIELDS.join(", ")} or header:NAME. To leave a column out, start its name with #`,
  );
}

export function columnsOf(headings: string[], line: number): Column[] {
  const columns = headings.map((heading) => columnOf(heading.trim(), line));
  const names = new Set<string>();
  for (const column of columns) {
    if (!column || "ignored" in column) continue;
    const name = "field" in column ? column.field : `header:${column.header.toLowerCase()}`;
    if (names.has(name)) throw new UnreadableRow(line, `the column ${name} is there twice`);
    names.add(name);
  }
  const missing = REQUIRED_COLUMNS.find((name) => !names.has(name));
  if (missing) throw new UnreadableRow(line, `the column ${missing} is missing`);
  return columns;
}

function parseHeaders(cell: string): Record<string, unknown> {
  try {
    const headers: unknown = JSON.parse(cell);
    if (isJsonObject(headers)) return headers;
  } catch {
    // Refused below, without the parser's quotation of what may be a secret.
  }
  refuse('headers must be a JSON object, such as {"Accept": "text/plain"}. Or use header:NAME columns');
}

/** An empty cell leaves its field out. Only the body keeps the spaces around it. */
export function fieldsOf(cells: string[], columns: Column[]): Record<string, unknown> {
  const fields: Record<string, unknown> = {};
  const headers: [string, unknown][] = [];
  for (const [index, cell] of cells.entries()) {
    const column = columns[index];
    const text = cell.trim();
    const isBody = column !== undefined && "field" in column && column.field === "body";
    if ((isBody ? cell : text) === "") continue;
    if (!column) refuse(`cell ${index + 1} has no column. Put quotes around a cell that holds the delimiter`);
    if ("ignored" in column) continue;
    if ("header" in column) headers.push([column.header, text]);
    else if (column.field === "headers") headers.push(...Object.entries(parseHeaders(text)));
    else fields[column.field] = isBody ? cell : text;
  }
  if (new Set(headers.map(([name]) => name.toLowerCase())).size < headers.length) {
    refuse("a header is given twice");
  }
  return headers.length === 0 ? fields : { ...fields, headers: Object.fromEntries(headers) };
}
