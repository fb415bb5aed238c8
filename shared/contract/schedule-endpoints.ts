import * as v from "valibot";
import { Name, Text } from "../rules/text-schemas.ts";
import { METHODS } from "../rules/trigger-input.ts";
import { forAnyKey } from "./endpoint.ts";
import { described } from "./fields.ts";
import { DeclareReplySchema, ScheduleReplySchema } from "./replies.ts";
import { BatchHeadersSchema, DeclaredItemSchema, DryRun, ItemSchema } from "./requests.ts";
import { MAX_BATCH_BYTES, MAX_ITEMS } from "./size-limits.ts";
import { HEADER_ENTRIES } from "./trigger-schemas.ts";

const CancelHeadersSchema = v.strictObject({
  "ttr-trigger-id": v.optional(described(Text, "Send this or `ttr-custom-key`.")),
  "ttr-custom-key": v.optional(described(Name, "Send this or `ttr-trigger-id`.")),
});

const listOf = <Item extends v.GenericSchema>(item: Item) =>
  v.pipe(v.array(item), v.maxLength(MAX_ITEMS, `must hold at most ${MAX_ITEMS} items`));

export const DeclareRequestSchema = v.strictObject({
  scope: described(Name, "Names the set of triggers that this list replaces."),
  items: listOf(DeclaredItemSchema),
  dryRun: DryRun,
  allowEmpty: v.nullish(
    described(v.boolean(), "Confirms that an empty list should cancel the scope."),
    false,
  ),
});

/** What the `schedule` function serves. */
export const SCHEDULE_ENDPOINTS = {
  schedule: forAnyKey(METHODS, "/schedule", {
    summary: "Store this request's method, headers and body, to be sent to ttr-url later",
    headers: v.strictObject({ ...HEADER_ENTRIES, ...BatchHeadersSchema.entries }),
    body: "forwarded",
    reply: ScheduleReplySchema,
  }),
  cancel: forAnyKey("DELETE", "/cancel", {
    summary: "Cancel a trigger that is neither running nor finished",
    headers: CancelHeadersSchema,
  }),
  bulk: forAnyKey("POST", "/bulk", {
    summary: "Schedule many triggers",
    headers: BatchHeadersSchema,
    body: v.strictObject({ items: listOf(ItemSchema) }),
    maxBodyBytes: MAX_BATCH_BYTES,
    reply: v.strictObject({ results: v.array(ScheduleReplySchema) }),
  }),
  declare: forAnyKey("POST", "/declare", {
    summary: "Make a scope's pending triggers equal a list",
    headers: BatchHeadersSchema,
    body: DeclareRequestSchema,
    maxBodyBytes: MAX_BATCH_BYTES,
    reply: DeclareReplySchema,
  }),
};
