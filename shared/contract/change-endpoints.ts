import * as v from "valibot";
import { oneOf, Text } from "../rules/text-schemas.ts";
import { METHODS } from "../rules/trigger-input.ts";
import { forAdminKey, forAnyKey } from "./endpoint.ts";
import { described, HeaderChanges } from "./fields.ts";
import { Count, NextCursor, Ok, Time } from "./replies.ts";
import { BatchHeadersSchema, ByFilterRequestSchema, ItemSchema } from "./requests.ts";
import { MAX_BATCH_BYTES } from "./size-limits.ts";
import { OneTrigger } from "./trigger-endpoints.ts";

const Headers = described(
  HeaderChanges,
  "Merged into the stored ones, in any letter case. A null value removes one.",
);
const { triggerId: _triggerId, url, scheduledAt, ...optionalFields } = ItemSchema.entries;

/** A field that is left out stays as it is, and null removes an optional one. */
export const PatchRequestSchema = v.strictObject({
  ...optionalFields,
  url: v.optional(url),
  scheduledAt: v.optional(scheduledAt),
  method: v.optional(oneOf(METHODS)),
  headers: v.nullish(Headers),
});

export const UpdateRequestSchema = v.strictObject({
  ...ByFilterRequestSchema.entries,
  set: v.nullish(
    v.strictObject({
      origin: v.optional(described(Text, "Replaces each URL's scheme, host and port. Needs an admin key.")),
      url: v.optional(url),
      headers: v.optional(Headers),
      tags: v.optional(described(v.array(v.string()), "Replaces each trigger's tags.")),
    }),
  ),
  shift: v.nullish(
    described(Text, "Moves pending triggers, such as by `1h` or `-2d`. Not together with `set`."),
  ),
});

export const PauseRecurringRequestSchema = v.optional(
  v.strictObject({ until: v.nullish(described(Text, "When it resumes by itself, such as `now | add 2h`.")) }),
  {},
);

export const BackfillRequestSchema = v.strictObject({
  since: described(Text, "The start of a past period, in the trigger's zone unless it has an offset."),
  until: described(Text, "Its end. Both are included."),
  dryRun: v.nullish(described(v.boolean(), "Only counts the runs.")),
});

const ByKind = v.strictObject({ "one-shot": Count, recurring: Count, instance: Count });

const BY_FILTER = {
  headers: BatchHeadersSchema,
  body: ByFilterRequestSchema,
  reply: v.strictObject({
    count: Count,
    byKind: v.optional(described(ByKind, "Only from a dry run.")),
    asOf: v.optional(described(Time, "Only from a dry run: the time of its count.")),
    nextCursor: NextCursor,
  }),
};

/** Acting on one trigger, or on all that match a filter. */
export const CHANGE_ENDPOINTS = {
  patchTrigger: forAnyKey("PATCH", "/triggers/{id}", {
    summary: "Change some of a trigger's fields, and keep the rest",
    body: PatchRequestSchema,
    maxBodyBytes: MAX_BATCH_BYTES,
    reply: OneTrigger,
  }),
  replayTrigger: forAnyKey("POST", "/triggers/{id}/replay", {
    summary: "Send a completed, expired, skipped or retrying trigger now",
    reply: OneTrigger,
  }),
  cancelTrigger: forAnyKey("POST", "/triggers/{id}/cancel", {
    summary: "Cancel a trigger; a running attempt finishes and is not retried",
    reply: OneTrigger,
  }),
  dismissTrigger: forAnyKey("POST", "/triggers/{id}/dismiss", {
    summary: "Take a dead letter out of the lists and replays of dead letters",
    reply: OneTrigger,
  }),
  runTrigger: forAnyKey("POST", "/triggers/{id}/run", {
    summary: "Make a pending trigger due now, or add one run to a recurring trigger",
    headers: BatchHeadersSchema,
    reply: OneTrigger,
  }),
  backfillTrigger: forAnyKey("POST", "/triggers/{id}/backfill", {
    summary: "Make an instance, due now, for each of a recurring trigger's runs in a past period",
    headers: BatchHeadersSchema,
    body: BackfillRequestSchema,
    reply: v.strictObject({ count: Count }),
  }),
  pauseTrigger: forAnyKey("POST", "/triggers/{id}/pause", {
    summary: "Stop a recurring trigger from making runs",
    body: PauseRecurringRequestSchema,
    reply: OneTrigger,
  }),
  resumeTrigger: forAnyKey("POST", "/triggers/{id}/resume", {
    summary: "Let a paused recurring trigger go on from its next run",
    reply: OneTrigger,
  }),
  eraseTrigger: forAdminKey("DELETE", "/triggers/{id}", {
    summary: "Cancel a trigger, and remove all that is stored of it",
    reply: Ok,
  }),
  replayByFilter: forAnyKey("POST", "/triggers/replay", {
    ...BY_FILTER,
    summary: "Replay the triggers that match a filter",
  }),
  dismissByFilter: forAnyKey("POST", "/triggers/dismiss", {
    ...BY_FILTER,
    summary: "Dismiss the dead letters that match a filter",
  }),
  cancelByFilter: forAnyKey("POST", "/triggers/cancel", {
    ...BY_FILTER,
    summary: "Cancel the triggers that match a filter",
  }),
  updateByFilter: forAnyKey("POST", "/triggers/update", {
    ...BY_FILTER,
    summary: "Change or move the triggers that match a filter",
    body: UpdateRequestSchema,
  }),
  eraseByFilter: forAdminKey("POST", "/triggers/erase", {
    ...BY_FILTER,
    summary: "Erase the triggers that match a filter",
  }),
};
