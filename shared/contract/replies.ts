import * as v from "valibot";
import { BLOCKED_REASONS } from "../model/opening.ts";
import { ATTEMPT_CAUSES, OUTCOMES, TRIGGER_STATUSES } from "../model/statuses.ts";
import { POLICY_SCHEMAS } from "../rules/policy-validation.ts";
import { METHODS } from "../rules/trigger-input.ts";
import { described } from "./fields.ts";
import { Version } from "./preconditions.ts";
import { fieldSchema, REPLY_ENTRIES } from "./trigger-schemas.ts";

export const Ok = v.strictObject({ ok: v.literal(true) });
export const Time = v.pipe(v.string(), v.isoTimestamp());
export const Count = v.pipe(v.number(), v.integer());
const OptionalText = v.nullable(v.string());
export const NextCursor = described(OptionalText, "Null only at the end.");

export const KEY_ROLES = ["read-only", "schedule-only", "standard", "admin"] as const;
export const TRIGGER_KINDS = ["one-shot", "recurring", "instance"] as const;
export const OVERVIEW_RANGES = ["1h", "6h", "24h"] as const;

export const TriggerSchema = v.strictObject({
  id: v.string(),
  kind: v.picklist(TRIGGER_KINDS),
  status: v.picklist(TRIGGER_STATUSES),
  outcome: v.nullable(v.picklist(OUTCOMES)),
  scheduledAt: described(Time, "For a recurring trigger, its next run."),
  nextAttemptAt: v.nullable(Time),
  expiresAt: v.nullable(Time),
  cronExpiresAt: described(OptionalText, "The expiry that a recurring trigger gives each of its runs."),
  attempts: Count,
  blockedBy: described(
    OptionalText,
    "The tag that the trigger waits for. Null if it is the project that is paused.",
  ),
  blockedReason: v.nullable(v.picklist(["hours", ...BLOCKED_REASONS])),
  lastError: OptionalText,
  callback: v.pipe(
    v.nullable(
      v.strictObject({ status: v.picklist(["pending", "delivered", "failed"]), lastError: OptionalText }),
    ),
    v.description("Its latest callback. Null until one is due."),
  ),
  progress: described(v.unknown(), "From its latest attempt's last heartbeat, or null."),
  method: v.picklist(METHODS),
  url: described(v.string(), "With credentials, query values and tokens in the path masked."),
  headerNames: v.array(v.string()),
  bodySize: Count,
  tags: v.array(v.string()),
  weights: v.record(v.string(), Count),
  customKey: OptionalText,
  ...REPLY_ENTRIES,
  schedule: described(OptionalText, "A recurring trigger's `cron(...)`, `rate(...)` or `rrule(...)`."),
  cron: described(OptionalText, "If that is a cron, what stands in its brackets."),
  remainingRuns: described(v.nullable(Count), "What `maxRuns` leaves, the next run included."),
  timezone: OptionalText,
  recurringId: OptionalText,
  callerTraceId: described(OptionalText, "From the `traceparent` that it was scheduled with."),
  overlap: v.nullable(fieldSchema("overlap")),
  pausedUntil: described(v.nullable(Time), "When a paused recurring trigger resumes by itself."),
  dismissedAt: described(v.nullable(Time), "When this dead letter was dismissed."),
  missedRuns: described(v.nullable(Count), "How many runs a skipped instance stands for, after an outage."),
  createdAt: Time,
  updatedAt: Time,
});
export type Trigger = v.InferOutput<typeof TriggerSchema>;

export const ExecutionSchema = v.strictObject({
  id: v.string(),
  triggerId: v.string(),
  title: described(OptionalText, "That of its trigger, as it is now."),
  customKey: described(OptionalText, "That of its trigger, as it is now."),
  url: described(v.string(), "Where this attempt went, masked as a trigger's is."),
  tags: v.array(v.string()),
  traceId: described(OptionalText, "Of the `traceparent` that this attempt sent."),
  attemptNumber: Count,
  triggeredBy: v.picklist(ATTEMPT_CAUSES),
  status: v.picklist(["started", "complete"]),
  scheduledAt: described(Time, "When this attempt was due."),
  startedAt: Time,
  completedAt: v.nullable(Time),
  durationMs: v.nullable(Count),
  responseStatus: v.nullable(Count),
  responseHeaders: v.nullable(v.record(v.string(), v.string())),
  responseBody: OptionalText,
  responseSize: v.nullable(Count),
  responseTruncated: described(v.boolean(), "The body was longer than `responseBody` holds."),
  errorMessage: OptionalText,
  isDeadLetter: v.boolean(),
});
export type Execution = v.InferOutput<typeof ExecutionSchema>;

export const StoredRequestSchema = v.strictObject({
  method: v.picklist(METHODS),
  url: v.string(),
  headers: described(v.record(v.string(), v.string()), "Repeated headers are joined by commas."),
  body: described(OptionalText, "Null unless the body is valid UTF-8."),
  bodyBase64: v.string(),
  callbackUrl: OptionalText,
});
export type StoredRequest = v.InferOutput<typeof StoredRequestSchema>;

export const KeptResponseSchema = v.strictObject({
  status: v.pipe(v.number(), v.integer()),
  headers: v.record(v.string(), v.string()),
  ...v.pick(StoredRequestSchema, ["body", "bodyBase64"]).entries,
  truncated: v.optional(described(v.literal(true), "Present if the body was longer.")),
});
export type KeptResponse = v.InferOutput<typeof KeptResponseSchema>;

export const ScheduleReplySchema = v.strictObject({
  triggerId: v.string(),
  scheduledAt: Time,
  operation: v.picklist(["schedule", "reschedule", "unchanged"]),
  status: v.picklist(TRIGGER_STATUSES),
  monthQuotaRemaining: v.nullable(Count),
});
export type ScheduleReply = v.InferOutput<typeof ScheduleReplySchema>;

export const DeclareReplySchema = v.strictObject({
  created: v.array(v.string()),
  updated: v.array(v.string()),
  unchanged: v.array(v.string()),
  cancelled: v.array(v.string()),
});
export type DeclareReply = v.InferOutput<typeof DeclareReplySchema>;

export const TagPolicySchema = v.strictObject({
  id: v.string(),
  projectId: v.string(),
  tag: v.string(),
  ...POLICY_SCHEMAS,
  version: Version,
  createdAt: Time,
  updatedAt: Time,
});
export type { PolicySettings, TagPolicy } from "../rules/policy-fields.ts";

export const TagStatusSchema = v.strictObject({
  tag: v.string(),
  policy: described(v.nullable(TagPolicySchema), "What applies to the tag, patterns included."),
  inFlight: Count,
  waiting: described(Count, "Triggers that this tag's limits hold back."),
  oldestWaitingAt: v.nullable(Time),
  hold: v.pipe(
    v.nullable(
      v.strictObject({ reason: v.picklist(["429", "breaker", "410"]), since: Time, until: v.nullable(Time) }),
    ),
    v.description(
      "From `until` on, one request goes, and its answer decides. After a 410 it is null: only a release ends the hold.",
    ),
  ),
  windows: v.array(v.strictObject({ window: v.string(), limit: Count, used: Count })),
});
export type TagStatus = v.InferOutput<typeof TagStatusSchema>;

export const KeySchema = v.strictObject({
  id: v.string(),
  name: v.string(),
  role: v.picklist(KEY_ROLES),
  lastCharacters: described(v.string(), "The key's last four characters, to tell keys apart."),
  createdAt: Time,
});
export type Key = v.InferOutput<typeof KeySchema>;

export const ProjectReplySchema = v.strictObject({
  project: v.strictObject({
    id: v.string(),
    name: v.string(),
    monthQuota: v.nullable(Count),
    monthQuotaRemaining: v.nullable(Count),
  }),
  key: described(KeySchema, "The key that made this call."),
});
export type ProjectReply = v.InferOutput<typeof ProjectReplySchema>;

export const OverviewSchema = v.strictObject({
  bucketSeconds: Count,
  buckets: v.pipe(
    v.array(
      v.strictObject({
        at: Time,
        succeeded: Count,
        failed: Count,
        deadLetters: Count,
        replayed: described(Count, "How many of these dead letters have since been replayed."),
        retries: described(Count, "How many of these attempts were automatic retries."),
        latenessP50Ms: v.nullable(Count),
        latenessP99Ms: v.nullable(Count),
      }),
    ),
    v.description("Oldest first, with no gaps. Lateness is rounded, and leaves out waits on a limit."),
  ),
  dueNext: v.array(TriggerSchema),
  dueNextIsPartial: described(
    v.boolean(),
    "The search for `dueNext` gave up before it had 10, or reached the end.",
  ),
});
export type Overview = v.InferOutput<typeof OverviewSchema>;
