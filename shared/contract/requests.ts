import * as v from "valibot";
import { OUTCOMES, TRIGGER_STATUSES } from "../model/statuses.ts";
import { isWellFormed, Name, NOT_WELL_FORMED, oneOf, Text } from "../rules/text-schemas.ts";
import { METHODS } from "../rules/trigger-input.ts";
import { described, HeaderMap, QueryTime, wholeNumber } from "./fields.ts";
import { TRIGGER_KINDS } from "./replies.ts";
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE } from "./size-limits.ts";
import { fieldSchema, OPTIONAL_ITEM_ENTRIES } from "./trigger-schemas.ts";

export const BatchHeadersSchema = v.strictObject({
  "ttr-idempotency-key": v.optional(described(Name, "For 24 hours, a repeat gets the first reply.")),
});

export const ItemSchema = v.strictObject({
  url: fieldSchema("url"),
  scheduledAt: fieldSchema("scheduledAt"),
  method: v.nullish(oneOf(METHODS), "POST"),
  headers: v.nullish(HeaderMap),
  body: v.nullish(
    described(
      v.pipe(v.string(), v.check(isWellFormed, NOT_WELL_FORMED)),
      "Sent as UTF-8. Not together with `bodyBase64`.",
    ),
  ),
  bodyBase64: v.nullish(v.string()),
  ...OPTIONAL_ITEM_ENTRIES,
});

export const DeclaredItemSchema = v.strictObject({
  ...v.omit(ItemSchema, ["triggerId"]).entries,
  customKey: fieldSchema("customKey"),
});

export const DryRun = v.nullish(
  described(v.boolean(), "Report what would happen, and change nothing."),
  false,
);

export const TriggerFiltersSchema = v.strictObject({
  status: v.optional(
    described(
      Text,
      `One or more of ${TRIGGER_STATUSES.join(", ")}, separated by commas. \`pending\` stands for registered, queued and retrying.`,
    ),
  ),
  kind: v.optional(
    described(oneOf(TRIGGER_KINDS), "`since` and `until` match a recurring trigger only with this."),
  ),
  outcome: v.optional(
    described(oneOf([...OUTCOMES, "dismissed"]), "`failed` leaves out dead letters that were dismissed."),
  ),
  tag: v.optional(Text),
  customKey: v.optional(Name),
  recurringId: v.optional(described(Text, "Only this recurring trigger's instances.")),
  since: v.optional(described(QueryTime, "The earliest `scheduledAt`, as a time such as `now | add -1h`.")),
  until: v.optional(described(QueryTime, "The latest `scheduledAt`.")),
  failedSince: v.optional(
    described(QueryTime, "Only triggers that became dead letters at this time or later."),
  ),
  failedUntil: v.optional(
    described(QueryTime, "Only triggers that became dead letters at this time or earlier."),
  ),
});

export const Cursor = described(Text, "The `nextCursor` of the reply before.");

const AS_OF_RULE = "must be the asOf that a dry run returned, such as 2030-05-07T18:00:00.000Z";

export const ByFilterRequestSchema = v.strictObject({
  ...TriggerFiltersSchema.entries,
  dryRun: DryRun,
  asOf: v.optional(
    v.pipe(
      Text,
      v.isoTimestamp(AS_OF_RULE),
      v.check((text) => Date.parse(text) >= 0, AS_OF_RULE),
      v.description("The `asOf` of a dry run. Leaves out triggers that were created after its count."),
    ),
  ),
  cursor: v.nullish(Cursor),
});

export const PageQuerySchema = v.strictObject({
  limit: v.optional(wholeNumber(MAX_PAGE_SIZE), String(DEFAULT_PAGE_SIZE)),
  cursor: v.optional(Cursor),
});
