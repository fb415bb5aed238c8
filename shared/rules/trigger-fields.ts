import * as v from "valibot";
import { choice, count, type FieldKind, FLAG, seconds, TARGET_URL, TIME, text } from "./field-kinds.ts";
import { parseHours } from "./hours-syntax.ts";
import { MAX_TIMEOUT_SECONDS, RETRY_DELAYS, RETRY_ON } from "./policy-fields.ts";
import { parseTags } from "./tags.ts";
import { Label, mapOf, Name, Text } from "./text-schemas.ts";
import { MAX_WEIGHT, weightsAsText, weightsFromText } from "./weights.ts";

/**
 * A **setting** is stored in the trigger's definition, handed to its instances and shown in replies, with no code of
 * its own. `PATCH` sets it, and null removes it. These say what an edit by `/schedule`, `/bulk` or `/declare` does:
 * - `replaces`: the call's value holds, and a call without one removes it;
 * - `keeps`: the call's value holds, and a call without one keeps the stored one;
 * - `leaves`: the stored value holds, if there is one.
 */
export type SettingEdit = "replaces" | "keeps" | "leaves";

interface FieldDetails<Value, Edit, IsSecret> {
  /** Without its `ttr-`, also the CLI's option. */
  header: `ttr-${string}`;
  /** What the dashboard and the CLI call it. */
  label: string;
  description: string;
  /** As text. A setting needs one, unless it is a flag or a choice: the tests try it on every interface. */
  example?: string;
  /** Means the same as leaving the field out, so it is not stored. */
  default?: Value;
  /** `own` is no setting: its own code stores it, or it only says how to treat the call. */
  edit: Edit;
  /** It is refused, and shown as null, on a trigger that lacks this. */
  needs?: "customKey" | "recurring";
  /** Only an admin key reads it, with the stored request. */
  isSecret?: IsSecret;
}

export interface TriggerField<
  Value = unknown,
  Stored = unknown,
  Edit = SettingEdit | "own",
  IsSecret = boolean,
> extends FieldKind<Value, Stored>,
    FieldDetails<Value, Edit, IsSecret> {}

function field<Value, Stored, Edit extends SettingEdit | "own", IsSecret extends boolean = false>(
  kind: FieldKind<Value, Stored>,
  details: FieldDetails<NoInfer<Value>, Edit, IsSecret>,
): TriggerField<Value, Stored, Edit, IsSecret> {
  return { ...kind, ...details };
}

const TAGS: FieldKind<string[]> = {
  schema: v.array(v.string()),
  headerSchema: v.string(),
  placeholder: "tags",
  isList: true,
  fromText: (tags) => tags.split(","),
  toText: (tags) => tags.join(", "),
  check: parseTags,
};

const WEIGHTS: FieldKind<Record<string, number>> = {
  schema: mapOf(v.pipe(v.number(), v.metadata({ type: "integer", minimum: 1, maximum: MAX_WEIGHT }))),
  headerSchema: v.string(),
  placeholder: "weights",
  isList: true,
  fromText: weightsFromText,
  toText: weightsAsText,
};

const HOURS: FieldKind<string> = {
  ...text(Text, "hours"),
  check: (hours, name) => parseHours(hours, name).text,
};

export const MAX_RUNS = 1_000_000_000;
export const MAX_SPREAD_SECONDS = 86_400;

/**
 * All that a call can say of a trigger, besides its request's method, headers and body. The API's headers, items and
 * replies, the client's types, the CLI's options, the columns of `import` and the dashboard's forms come from here.
 */
export const TRIGGER_FIELDS = {
  url: field(TARGET_URL, {
    header: "ttr-url",
    label: "URL",
    description: "An absolute http or https URL. Credentials in it become Basic authentication.",
    edit: "own",
  }),
  scheduledAt: field(TIME, {
    header: "ttr-scheduled-at",
    label: "Scheduled",
    description:
      "`now` or an ISO 8601 time, either with `| add 5m`; or `cron(...)`, `rate(...)` or `rrule(...)`.",
    edit: "own",
  }),
  tags: field(TAGS, {
    header: "ttr-tags",
    label: "Tags",
    description: "They select the policies that apply.",
    example: "emails, customer:812",
    edit: "own",
  }),
  weights: field(WEIGHTS, {
    header: "ttr-weights",
    label: "Weights",
    description: "How much each attempt counts in the throughput windows of some of its tags.",
    example: "llm-tokens=4000",
    edit: "own",
  }),
  customKey: field(text(Name, "custom-key"), {
    header: "ttr-custom-key",
    label: "Custom key",
    description: "Your own name for the trigger, unique in the project. Sending it again edits.",
    edit: "own",
  }),
  triggerId: field(text(Text, "trigger-id"), {
    header: "ttr-trigger-id",
    label: "Trigger id",
    description: "The trigger to replace. Not together with a custom key.",
    edit: "own",
  }),
  title: field(text(Label, "title"), {
    header: "ttr-title",
    label: "Title",
    description: "A label for people.",
    example: "Weekly report",
    edit: "replaces",
  }),
  timezone: field(text(Text, "zone"), {
    header: "ttr-timezone",
    label: "Time zone",
    description: "The IANA zone of a cron, or of a time with no offset. The default is UTC.",
    edit: "own",
  }),
  runMissed: field(FLAG, {
    header: "ttr-run-missed",
    label: "Run missed",
    description:
      "Whether a time that has passed is sent at once, or skipped. By default it is sent if at most 60 s past.",
    edit: "own",
  }),
  expiresAt: field(TIME, {
    header: "ttr-expires-at",
    label: "Expires",
    description: "No attempt starts after this time. Here `now` is the scheduled time.",
    example: "now | add 1h",
    edit: "own",
  }),
  overlap: field(choice(["allow", "skip"]), {
    header: "ttr-overlap",
    label: "Overlap",
    description: "For a cron: `skip` skips a run while an earlier one is unfinished.",
    default: "allow",
    edit: "own",
    needs: "recurring",
  }),
  requestTimeoutSeconds: field(seconds(1, MAX_TIMEOUT_SECONDS), {
    header: "ttr-timeout",
    label: "Timeout",
    description: "How long an attempt waits for a response, whatever its tags say.",
    example: "90s",
    edit: "replaces",
  }),
  retryMaxAttempts: field(count(1, 1_000_000), {
    header: "ttr-max-attempts",
    label: "Most attempts",
    description:
      "Attempts in all. If no tag has retries, the waits double from 10 s to an hour, with jitter.",
    example: "5",
    edit: "replaces",
  }),
  retryDelaysSeconds: field(RETRY_DELAYS, {
    header: "ttr-retry-delays",
    label: "Retry delays",
    description: "The wait before each retry. With more attempts, the last repeats.",
    example: "5s, 5m, 30m",
    edit: "replaces",
  }),
  retryOn: field(choice(RETRY_ON), {
    header: "ttr-retry-on",
    label: "Retry on",
    description: "Which failures get another attempt, whatever its tags say.",
    edit: "replaces",
  }),
  retryAfter: field(choice(["at_least", "exact"]), {
    header: "ttr-retry-after",
    label: "Retry-After",
    description:
      "With `exact`, a wait of up to a day that a response asks for is kept even if it is the shorter one.",
    default: "at_least",
    edit: "replaces",
  }),
  ackTimeoutSeconds: field(seconds(1, 7 * 86_400), {
    header: "ttr-ack-timeout",
    label: "Acknowledgement timeout",
    description: "After a 202, how long the attempt waits for an acknowledgement or a heartbeat.",
    example: "30m",
    edit: "replaces",
  }),
  prioritySeconds: field(seconds(0, 366 * 86_400), {
    header: "ttr-priority",
    label: "Head start",
    description: "In a line it stands as if it were due this much earlier. It never leaves early.",
    example: "5m",
    default: 0,
    edit: "replaces",
  }),
  ifExists: field(choice(["replace", "keep"]), {
    header: "ttr-if-exists",
    label: "If its key is in use",
    description: "With `keep`, this call leaves an unfinished trigger that has the custom key as it is.",
    default: "replace",
    edit: "replaces",
    needs: "customKey",
  }),
  latestAt: field(TIME, {
    header: "ttr-latest-at",
    label: "At the latest",
    description: "No later call with the custom key moves the trigger past this time, or changes it.",
    example: "2031-01-01T00:00:00.000Z",
    edit: "leaves",
    needs: "customKey",
  }),
  startsAt: field(TIME, {
    header: "ttr-starts-at",
    label: "Starts",
    description:
      "No run is earlier. A rate, and a rule with no `DTSTART`, count from it. The default is now.",
    example: "2030-01-31T09:00:00.000Z",
    edit: "keeps",
    needs: "recurring",
  }),
  maxRuns: field(count(1, MAX_RUNS), {
    header: "ttr-max-runs",
    label: "Most runs",
    description: "A recurring trigger is `completed` after this many runs.",
    example: "10",
    edit: "replaces",
    needs: "recurring",
  }),
  spreadSeconds: field(seconds(0, MAX_SPREAD_SECONDS), {
    header: "ttr-spread",
    label: "Spread",
    description:
      "Delays it, or each of its runs, by a fixed part of this that follows from its custom key or id.",
    example: "10m",
    edit: "replaces",
  }),
  hours: field(HOURS, {
    header: "ttr-hours",
    label: "Hours",
    description: "When attempts may start, in the trigger's zone unless one is named after them.",
    example: "MON-FRI 09:00-17:00",
    edit: "replaces",
  }),
  keepResponse: field(FLAG, {
    header: "ttr-keep-response",
    label: "Keep the whole response",
    description: "Keeps each response's body up to 1 MiB, in place of its first 10 KiB.",
    default: false,
    edit: "replaces",
  }),
  callbackUrl: field(TARGET_URL, {
    header: "ttr-callback-url",
    label: "Callback URL",
    description: "Receives the trigger and its last execution when it completes or expires.",
    edit: "replaces",
    isSecret: true,
  }),
  callbackOn: field(choice(["end", "failure", "attempt"]), {
    header: "ttr-callback-on",
    label: "Callback on",
    description:
      "`failure` sends the callback only for a dead letter or an expiry, and `attempt` after every attempt too.",
    default: "end",
    edit: "replaces",
  }),
};

type Fields = typeof TRIGGER_FIELDS;
export type FieldName = keyof Fields;
export type SettingName = {
  [Name in FieldName]: Fields[Name]["edit"] extends "own" ? never : Name;
}[FieldName];
type SecretName = { [Name in FieldName]: true extends Fields[Name]["isSecret"] ? Name : never }[FieldName];
export type ShownSettingName = Exclude<SettingName, SecretName>;

/** Each field as JSON has it. */
export type FieldValues = { [Name in keyof Fields]: ReturnType<Fields[Name]["fromText"]> };

/** As they are stored. One that is unset, or has its default, is left out. */
export type Settings = { [Name in SettingName]?: ReturnType<NonNullable<Fields[Name]["toStored"]>> };

export const FIELD_LIST = Object.entries(TRIGGER_FIELDS) as [FieldName, TriggerField][];
export const SETTING_LIST = FIELD_LIST.filter(([, { edit }]) => edit !== "own") as [
  SettingName,
  TriggerField,
][];
export const SHOWN_SETTING_LIST = SETTING_LIST.filter(([, { isSecret }]) => !isSecret) as [
  ShownSettingName,
  TriggerField,
][];

/** An object with a property for each of `fields` that `entryFor` gives one. The caller vouches for the types. */
export function byField<Result, Name extends FieldName = FieldName>(
  fields: [Name, TriggerField][],
  entryFor: (field: TriggerField, name: Name) => unknown,
): Result {
  const result: Record<string, unknown> = {};
  for (const [name, each] of fields) {
    const entry = entryFor(each, name);
    if (entry !== undefined) result[name] = entry;
  }
  return result as Result;
}
