import * as v from "valibot";
import { OUTCOMES } from "../model/statuses.ts";
import { Name, oneOf, Text } from "../rules/text-schemas.ts";
import { MAX_RUNS, MAX_SPREAD_SECONDS } from "../rules/trigger-fields.ts";
import { forAdminKey, forAnyKey } from "./endpoint.ts";
import { described, QueryTime, wholeNumber } from "./fields.ts";
import {
  ExecutionSchema,
  KeptResponseSchema,
  NextCursor,
  OVERVIEW_RANGES,
  OverviewSchema,
  StoredRequestSchema,
  Time,
  TriggerSchema,
} from "./replies.ts";
import { PageQuerySchema, TriggerFiltersSchema } from "./requests.ts";
import { fieldSchema } from "./trigger-schemas.ts";

export const TriggersQuerySchema = v.strictObject({
  ...TriggerFiltersSchema.entries,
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

const KeptSince = v.optional(
  described(Time, "Only if part of the period is past retention: what ended before this is no longer kept."),
);

export const OneTrigger = v.strictObject({ trigger: TriggerSchema });

/** Reading triggers and their results. */
export const TRIGGER_ENDPOINTS = {
  listTriggers: forAnyKey("GET", "/triggers", {
    summary: "List triggers, newest first or by due time",
    query: TriggersQuerySchema,
    reply: v.strictObject({ triggers: v.array(TriggerSchema), nextCursor: NextCursor, keptSince: KeptSince }),
  }),
  getTrigger: forAnyKey("GET", "/triggers/{id}", {
    summary: "Read a trigger",
    reply: OneTrigger,
  }),
  getStoredRequest: forAdminKey("GET", "/triggers/{id}/request", {
    summary: "Read a trigger's request, with the target's secrets",
    reply: v.strictObject({ request: StoredRequestSchema }),
  }),
  listExecutions: forAnyKey("GET", "/executions", {
    summary: "List executions, newest first",
    query: ExecutionsQuerySchema,
    reply: v.strictObject({
      executions: v.array(ExecutionSchema),
      nextCursor: NextCursor,
      keptSince: KeptSince,
    }),
  }),
  getResponse: forAnyKey("GET", "/executions/{id}/response", {
    summary: "Read the whole response to an attempt of a trigger with keepResponse",
    reply: v.strictObject({ response: KeptResponseSchema }),
  }),
  preview: forAnyKey("GET", "/preview", {
    summary: "Show when a time or a cron would run",
    query: PreviewQuerySchema,
    reply: v.strictObject({ times: v.array(Time) }),
  }),
  getOverview: forAnyKey("GET", "/overview", {
    summary: "Read recent outcomes and lateness, and what is due next",
    query: OverviewQuerySchema,
    reply: OverviewSchema,
  }),
};
