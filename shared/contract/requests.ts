import * as v from "valibot";
import { OUTCOMES, TRIGGER_STATUSES } from "../model/statuses.ts";
import { OVERLAPS } from "../rules/overlap.ts";
import { DEFAULT_PREVIEW_COUNT, MAX_PREVIEW_COUNT } from "../rules/timing.ts";
import { METHODS } from "../rules/trigger-input.ts";
import {
  described,
  HeaderMap,
  isWellFormed,
  Label,
  Name,
  NOT_WELL_FORMED,
  oneOf,
  QueryTime,
  Text,
  WeightMap,
  wholeNumber,
} from "./fields.ts";
import { KEY_ROLES, OVERVIEW_RANGES, TRIGGER_KINDS } from "./replies.ts";
import { DEFAULT_PAGE_SIZE, MAX_ITEMS, MAX_PAGE_SIZE } from "./size-limits.ts";

// The exported types are what a caller sends. An item's optional fields may also be null.

const RUN_MISSED =
  "Whether a time that has passed is sent at once, or skipped. By default it is sent if at most 60 s past.";

const WEIGHTS = "How much each attempt counts in the throughput windows of some of its tags.";

const TRIGGER_FIELDS = {
  overlap: described(oneOf(OVERLAPS), "For a cron: `skip` skips a run while an earlier one is unfinished."),
  url: described(Text, "An absolute http or https URL. Credentials in it become Basic authentication."),
  scheduledAt: described(Text, "`now`, an ISO 8601 time, either with `| add 5m`, or `cron(...)`."),
  customKey: described(Name, "Your own name for the trigger, unique in the project. Sending it again edits."),
  title: described(Label, "A label for people."),
  timezone: described(Text, "The IANA zone of a cron, or of a time with no offset. The default is UTC."),
  expiresAt: described(Text, "No attempt starts after this time. Here `now` is the scheduled time."),
  callbackUrl: described(Text, "Receives the trigger and its last execution when it completes or expires."),
};

const IDEMPOTENCY_HEADER = {
  "ttr-idempotency-key": v.optional(described(Name, "For 24 hours, a repeat gets the first reply.")),
};

export const ScheduleHeadersSchema = v.strictObject({
  "ttr-url": TRIGGER_FIELDS.url,
  "ttr-scheduled-at": TRIGGER_FIELDS.scheduledAt,
  "ttr-tags": v.optional(described(v.string(), "Comma-separated tags."), ""),
  "ttr-weights": v.optional(described(v.string(), `${WEIGHTS} For example \`llm-tokens=4000\`.`)),
  "ttr-custom-key": v.optional(TRIGGER_FIELDS.customKey),
  "ttr-trigger-id": v.optional(described(Text, "The trigger to edit. Not together with `ttr-custom-key`.")),
  "ttr-title": v.optional(TRIGGER_FIELDS.title),
  "ttr-run-missed": v.optional(described(oneOf(["true", "false"]), RUN_MISSED)),
  "ttr-timezone": v.optional(TRIGGER_FIELDS.timezone),
  "ttr-expires-at": v.optional(TRIGGER_FIELDS.expiresAt),
  "ttr-overlap": v.optional(TRIGGER_FIELDS.overlap),
  "ttr-callback-url": v.optional(TRIGGER_FIELDS.callbackUrl),
  ...IDEMPOTENCY_HEADER,
});

export const CancelHeadersSchema = v.strictObject({
  "ttr-trigger-id": v.optional(described(Text, "Send this or `ttr-custom-key`.")),
  "ttr-custom-key": v.optional(described(Name, "Send this or `ttr-trigger-id`.")),
});

export const BatchHeadersSchema = v.strictObject(IDEMPOTENCY_HEADER);

const ITEM_FIELDS = {
  url: TRIGGER_FIELDS.url,
  scheduledAt: TRIGGER_FIELDS.scheduledAt,
  method: v.nullish(oneOf(METHODS), "POST"),
  headers: v.nullish(HeaderMap),
  body: v.nullish(
    described(
      v.pipe(v.string(), v.check(isWellFormed, NOT_WELL_FORMED)),
      "Sent as UTF-8. Not together with `bodyBase64`.",
    ),
  ),
  bodyBase64: v.nullish(v.string()),
  tags: v.nullish(v.array(v.string())),
  weights: v.nullish(described(WeightMap, WEIGHTS)),
  customKey: v.nullish(TRIGGER_FIELDS.customKey),
  title: v.nullish(TRIGGER_FIELDS.title),
  timezone: v.nullish(TRIGGER_FIELDS.timezone),
  runMissed: v.nullish(described(v.boolean(), RUN_MISSED)),
  expiresAt: v.nullish(TRIGGER_FIELDS.expiresAt),
  overlap: v.nullish(TRIGGER_FIELDS.overlap),
  callbackUrl: v.nullish(TRIGGER_FIELDS.callbackUrl),
};

export const ItemSchema = v.strictObject({
  ...ITEM_FIELDS,
  triggerId: v.nullish(described(Text, "The trigger to edit. Not together with `customKey`.")),
});
export type Item = v.InferInput<typeof ItemSchema>;

export const DeclaredItemSchema = v.strictObject({
  ...ITEM_FIELDS,
  customKey: TRIGGER_FIELDS.customKey,
});
export type DeclaredItem = v.InferInput<typeof DeclaredItemSchema>;

const TOO_MANY_ITEMS = `must hold at most ${MAX_ITEMS} items`;

export const BulkRequestSchema = v.strictObject({
  items: v.pipe(v.array(ItemSchema), v.maxLength(MAX_ITEMS, TOO_MANY_ITEMS)),
});
export type BulkRequest = v.InferInput<typeof BulkRequestSchema>;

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
export type DeclareRequest = v.InferInput<typeof DeclareRequestSchema>;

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
  outcome: v.optional(oneOf(OUTCOMES)),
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
export type TriggerFilters = v.InferInput<typeof TriggerFiltersSchema>;

const Cursor = described(Text, "The `nextCursor` of the reply before.");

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
export type ByFilterRequest = v.InferInput<typeof ByFilterRequestSchema>;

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

export const PreviewQuerySchema = v.strictObject({
  scheduledAt: described(QueryTime, "A time or `cron(...)`."),
  timezone: v.optional(TRIGGER_FIELDS.timezone),
  from: v.optional(described(QueryTime, "Runs strictly after this time are listed. The default is now.")),
  count: v.optional(wholeNumber(MAX_PREVIEW_COUNT), String(DEFAULT_PREVIEW_COUNT)),
});

export const OverviewQuerySchema = v.strictObject({
  range: v.optional(oneOf(OVERVIEW_RANGES), "1h"),
  tag: v.optional(described(Text, "Only the triggers under the policy of this tag or pattern.")),
});

export const NewKeySchema = v.strictObject({ name: Name, role: v.nullish(oneOf(KEY_ROLES), "standard") });
export type NewKey = v.InferInput<typeof NewKeySchema>;
