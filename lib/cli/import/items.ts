import { createHash } from "node:crypto";
import { TIME } from "../../../shared/rules/field-kinds.ts";
import { parseTags } from "../../../shared/rules/tags.ts";
import { namesZone } from "../../../shared/rules/timing.ts";
import { byField, FIELD_LIST } from "../../../shared/rules/trigger-fields.ts";
import { isJsonObject } from "../../../shared/runtime/json.ts";
import type { TriggerItem } from "../../client/index.ts";
import { checkedItem } from "../files/item.ts";
import type { Problems } from "../files/problems.ts";
import { type DateOrder, inDateOrder } from "./date-order.ts";
import { fileRows } from "./file-rows.ts";
import { UnreadableRow } from "./row.ts";

export interface RowOptions extends Pick<TriggerItem, "timezone" | "runMissed"> {
  dateOrder?: DateOrder;
  encoding?: string;
  /** Added to each row's own. */
  tag?: string[];
}

export interface ImportRow {
  line: number;
  item: TriggerItem;
  /** The item without what the options change, since a change of option makes no new file. */
  asWritten: object;
  /** Counts from 1, leaving out blank lines and the heading. */
  number: number;
  /** Of the item as JSON. */
  bytes: number;
  /** Stands for the meaning of every row up to this one, however the file spells them. */
  digest: string;
}

export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

const TIME_FIELDS = FIELD_LIST.filter(([, { placeholder }]) => placeholder === TIME.placeholder);

function eachTime(row: Record<string, unknown>, read: (time: unknown, name: string) => unknown): object {
  return byField(TIME_FIELDS, (_, name) => read(row[name], name));
}

/** `timezone` and `runMissed` are for the rows that don't say. */
function itemOf(fields: unknown, options: RowOptions): Pick<ImportRow, "item" | "asWritten"> {
  const { timezone, runMissed, dateOrder, tag } = options;
  const given = isJsonObject(fields) ? fields : undefined;
  const hasOwnZone = typeof given?.scheduledAt === "string" && namesZone(given.scheduledAt);
  const item = checkedItem(
    given && {
      ...given,
      ...eachTime(given, (time, name) => inDateOrder(time, dateOrder, name)),
      timezone: given.timezone ?? (hasOwnZone ? undefined : timezone),
      runMissed: given.runMissed ?? runMissed,
    },
  );
  const times = eachTime(given ?? {}, (time) => time?.toString().trim());
  const asWritten = { ...item, ...times, timezone: undefined, runMissed: undefined };
  if (tag) item.tags = parseTags([...(item.tags ?? []), ...tag], "tags, with --tag,");
  return { item, asWritten };
}

/** The file's good rows. The others go to `problems`. */
export async function* importRows(
  path: string,
  options: RowOptions,
  problems: Problems,
): AsyncGenerator<ImportRow> {
  let number = 0;
  let digest = "";
  try {
    for await (const { line, fields } of fileRows(path, options.encoding)) {
      const row = problems.attempt(line, () => itemOf(fields(), options));
      if (!row) continue;
      const json = JSON.stringify(row.item);
      digest = digestOf(digest + json);
      yield { ...row, line, number: ++number, bytes: Buffer.byteLength(json), digest };
    }
  } catch (error) {
    if (!(error instanceof UnreadableRow)) throw error;
    problems.add(error.line, error.message);
  }
}
