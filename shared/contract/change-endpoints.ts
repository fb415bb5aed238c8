import * as v from "valibot";
import { oneOf, Text } from "../rules/text-schemas.ts";
import { METHODS } from "../rules/trigger-input.ts";
import type { Endpoints } from "./endpoint.ts";
import { described, HeaderChanges } from "./fields.ts";
import { Count, Ok, Time } from "./replies.ts";
import { BatchHeadersSchema, ByFilterRequestSchema, ItemSchema } from "./requests.ts";
import { MAX_BATCH_BYTES } from "./size-limits.ts";
import { NextCursor, OneTrigger } from "./trigger-endpoints.ts";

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

const ON_ONE = { methods: ["POST"], access: "any key", reply: OneTrigger } as const;
const BY_FILTER = {
  methods: ["POST"],
  access: "any key",
  headers: BatchHeadersSchema,
  body: ByFilterRequestSchema,
  reply: v.strictObject({
    count: Count,
    byKind: v.optional(described(ByKind, "Only from a dry run.")),
    asOf: v.optional(described(Time, "Only from a dry run: the time of its count.")),
    nextCursor: NextCursor,
  }),
} as const;

/** Acting on one trigger, or on all that match a filter. */
export const CHANGE_ENDPOINTS = {
  patchTrigger: {
    ...ON_ONE,
    methods: ["PATCH"],
    path: "/triggers/{id}",
    summary: "Change some of a trigger's fields, and keep the rest",
    body: PatchRequestSchema,
    maxBodyBytes: MAX_BATCH_BYTES,
  },
  replayTrigger: {
    ...ON_ONE,
    path: "/triggers/{id}/replay",
    summary: "Send a completed, expired, skipped or retrying trigger now",
  },
  cancelTrigger: {
    ...ON_ONE,
    path: "/triggers/{id}/cancel",
    summary: "Cancel a trigger; a running attempt finishes and is not retried",
  },
  dismissTrigger: {
    ...ON_ONE,
    path: "/triggers/{id}/dismiss",
    summary: "Take a dead letter out of the lists and replays of dead letters",
  },
  runTrigger: {
    ...ON_ONE,
    path: "/triggers/{id}/run",
    summary: "Make a pending trigger due now, or add one run to a recurring trigger",
    headers: BatchHeadersSchema,
  },
  backfillTrigger: {
    ...ON_ONE,
    path: "/triggers/{id}/backfill",
    summary: "Make an instance, due now, for each of a recurring trigger's runs in a past period",
    headers: BatchHeadersSchema,
    body: BackfillRequestSchema,
    reply: v.strictObject({ count: Count }),
  },
  pauseTrigger: {
    ...ON_ONE,
    path: "/triggers/{id}/pause",
    summary: "Stop a recurring trigger from making runs",
    body: PauseRecurringRequestSchema,
  },
  resumeTrigger: {
    ...ON_ONE,
    path: "/triggers/{id}/resume",
    summary: "Let a paused recurring trigger go on from its next run",
  },
  eraseTrigger: {
    methods: ["DELETE"],
    path: "/triggers/{id}",
    summary: "Cancel a trigger, and remove all that is stored of it",
    access: "admin key",
    reply: Ok,
  },
  replayByFilter: {
    ...BY_FILTER,
    path: "/triggers/replay",
    summary: "Replay the triggers that match a filter",
  },
  dismissByFilter: {
    ...BY_FILTER,
    path: "/triggers/dismiss",
    summary: "Dismiss the dead letters that match a filter",
  },
  cancelByFilter: {
    ...BY_FILTER,
    path: "/triggers/cancel",
    summary: "Cancel the triggers that match a filter",
  },
  updateByFilter: {
    ...BY_FILTER,
    path: "/triggers/update",
    summary: "Change or move the triggers that match a filter",
    body: UpdateRequestSchema,
  },
  eraseByFilter: {
    ...BY_FILTER,
    path: "/triggers/erase",
    summary: "Erase the triggers that match a filter",
    access: "admin key",
  },
} as const satisfies Endpoints;
