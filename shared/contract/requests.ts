import * as v from "valibot";
import { OUTCOMES, TRIGGER_STATUSES } from "../model/statuses.ts";
import { isWellFormed, Name, NOT_WELL_FORMED, oneOf, Text } from "../rules/text-schemas.ts";
import { MAX_RUNS, MAX_SPREAD_SECONDS } from "../rules/trigger-fields.ts";
import { METHODS } from "../rules/trigger-input.ts";
import { described, HeaderMap, QueryTime, wholeNumber } from "./fields.ts";
import { KEY_ROLES, OVERVIEW_RANGES, TRIGGER_KINDS } from "./replies.ts";
import { DEFAULT_PAGE_SIZE, MAX_ITEMS, MAX_PAGE_SIZE } from "./size-limits.ts";
import { fieldSchema, HEADER_ENTRIES, OPTIONAL_ITEM_ENTRIES } from "./trigger-schemas.ts";

// The exported types are what a caller sends. An item's optional fields may also be null.

const IDEMPOTENCY_HEADER = {
  "ttr-idempotency-key": v.optional(described(Name, "For 24 hours, a repeat gets the first reply.")),
};

export const ScheduleHeadersSchema = v.strictObject({ ...HEADER_ENTRIES, ...IDEMPOTENCY_HEADER });

export const CancelHeadersSchema = v.strictObject({
  "ttr-trigger-id": v.optional(described(Text, "Send this or `ttr-custom-key`.")),
  "ttr-custom-key": v.optional(described(Name, "Send this or `ttr-trigger-id`.")),
});

export const BatchHeadersSchema = v.strictObject(IDEMPOTENCY_HEADER);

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
export type Item = v.InferInput<typeof ItemSchema>;

export const DeclaredItemSchema = v.strictObject({
  ...v.omit(ItemSchema, ["triggerId"]).entries,
  customKey: fieldSchema("customKey"),
});
export type DeclaredItem = v.InferInput<typeof DeclaredItemSchema>;

const TOO_MANY_ITEMS = `must hold at most ${MAX_ITEMS} items`;

export const BulkRequestSchema = v.strictObject({
  items: v.pipe(v.array(ItemSchema), v.maxLength(MAX_ITEMS, TOO_MANY_ITEMS)),
});

const DryRun = v.nullish(described(v.boolean(), "Report what would happen, and change nothing."), false);

export const DeclareRequestSchema = v.strictObject({
  scope: described(Name, "Names the set of triggers that this list replaces."),
  items: v.pipe(v.array(DeclaredItemSchema), v.maxLength(MAX_ITEMS, TOO_MANY_ITEMS)),
  dryRun: DryRun,
  allowEmpty: v.nullish(
    described(v.boolean(), "Confirms that an empty list should cancel the scope."),
    false,
  ),
});

const FILTERS = {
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
};
export const TriggerFiltersSchema = v.strictObject(FILTERS);

export const Cursor = described(Text, "The `nextCursor` of the reply before.");

const AS_OF_RULE = "must be the asOf that a dry run returned, such as 2030-05-07T18:00:00.000Z";

export const ByFilterRequestSchema = v.strictObject({
  ...FILTERS,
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

export const TriggersQuerySchema = v.strictObject({
  ...FILTERS,
  sort: v.optional(
    described(oneOf(["newest", "due"]), "`due` lists pending triggers, soonest first."),
    "newest",
  ),
  ...PageQuerySchema.entries,
});

export const ExecutionsQuerySchema = v.strictObject({
  triggerId: v.optional(Text),
  deadLetterOnly: v.optional(described(v.string(), "Exactly `true` lists only dead letters.")),
  tag: v.optional(Text),
  outcome: v.optional(described(oneOf(OUTCOMES), "Of the attempt itself, whether or not another followed.")),
  since: v.optional(described(QueryTime, "The earliest `startedAt`, as a time such as `now | add -1h`.")),
  until: v.optional(described(QueryTime, "The latest `startedAt`.")),
  ...PageQuerySchema.entries,
});

const DEFAULT_PREVIEW_COUNT = 5;
const MAX_PREVIEW_COUNT = 200;

export const PreviewQuerySchema = v.strictObject({
  scheduledAt: described(QueryTime, "A time or a schedule."),
  timezone: v.optional(fieldSchema("timezone")),
  from: v.optional(described(QueryTime, "Runs strictly after this time are listed. The default is now.")),
  count: v.optional(wholeNumber(MAX_PREVIEW_COUNT), String(DEFAULT_PREVIEW_COUNT)),
  startsAt: v.optional(described(QueryTime, "No run is earlier.")),
  maxRuns: v.optional(wholeNumber(MAX_RUNS)),
  hours: v.optional(fieldSchema("hours")),
  tags: v.optional(described(Text, "Comma-separated. The hours of their policies apply too.")),
  spreadSeconds: v.optional(wholeNumber(MAX_SPREAD_SECONDS)),
  customKey: v.optional(described(Name, "A spread's delay follows from this, or else from `triggerId`.")),
  triggerId: v.optional(Text),
});

export const OverviewQuerySchema = v.strictObject({
  range: v.optional(oneOf(OVERVIEW_RANGES), "1h"),
  tag: v.optional(described(Text, "Only the triggers under the policy of this tag or pattern.")),
});

export const NewKeySchema = v.strictObject({ name: Name, role: v.nullish(oneOf(KEY_ROLES), "standard") });
