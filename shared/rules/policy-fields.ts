import * as v from "valibot";
import { secondsList } from "./field-kinds.ts";
import { parseHours } from "./hours-syntax.ts";
import { checkAtLeast, checkPolicyTag, checkThroughput, ThroughputSchema } from "./policy-values.ts";
import { refuseField } from "./refusal.ts";
import { patternPrefix } from "./tags.ts";
import { parseWeightSource } from "./weight-source.ts";

export const MAX_TIMEOUT_SECONDS = 3600;
export const MAX_DELAY_SECONDS = 365 * 86_400;
const MAX_PROBE_SECONDS = 86_400;

export const RETRY_STRATEGIES = ["none", "fixed", "exponential", "list"] as const;
/** Most restrictive first. */
export const RETRY_ON = ["network_only", "5xx_and_network", "transient", "non_2xx"] as const;
export const ON_429 = ["retry", "fail", "hold"] as const;

export const MOST_RETRY_DELAYS = 50;
export const RETRY_DELAYS = secondsList(MOST_RETRY_DELAYS, MAX_DELAY_SECONDS);

export interface PolicyField<Value> {
  /** Checks the JSON type alone. Bounds stand in its metadata, for OpenAPI. */
  schema: v.GenericSchema<Value>;
  /** A policy that has this value leaves the setting to the patterns that match its tag. */
  default: Value;
  description: string;
  /** Refuses a value that is out of bounds. Never called with null. */
  check?(value: NonNullable<Value>, name: string): void;
  /** Whether a new policy with this value needs no other setting. */
  isEnough?(value: Value): boolean;
  /** Is inherited from the policy that sets that other field, and never by itself. */
  goesWith?: string;
}

type Kind<Value> = Pick<PolicyField<Value>, "schema" | "default" | "check">;

function field<Value>(
  kind: Kind<Value>,
  details: Omit<PolicyField<NoInfer<Value>>, keyof Kind<Value>>,
): PolicyField<Value> {
  return { ...kind, ...details };
}

/** Null is its default. */
function nullable<Value>(schema: v.GenericSchema<Value>, check?: Kind<Value>["check"]): Kind<Value | null> {
  return { schema: v.nullable(schema), default: null, check };
}

function count(maximum?: number): Kind<number | null> {
  const schema = v.pipe(v.number(), v.metadata({ type: "integer", minimum: 1, ...(maximum && { maximum }) }));
  return nullable(schema, (value, name) => {
    if (maximum && (value < 1 || value > maximum)) refuseField(name, `must be between 1 and ${maximum}`);
    checkAtLeast(1, name, value);
    if (!Number.isInteger(value)) refuseField(name, "must be a whole number");
  });
}

function choice<const Words extends readonly string[]>(
  words: Words,
  fallback: Words[number],
): Kind<Words[number]> {
  return { schema: v.picklist(words), default: fallback };
}

const SECONDS = nullable(v.pipe(v.number(), v.metadata({ minimum: 0 })), (value, name) =>
  checkAtLeast(0, name, value),
);

const FLAG: Kind<boolean> = { schema: v.boolean(), default: false };

const Trimmed = v.pipe(v.string(), v.trim());

const PATTERN = nullable(Trimmed, (pattern, name) => {
  if (patternPrefix(pattern) === undefined)
    refuseField(name, "must be a pattern that ends in *, such as customer:*");
  checkPolicyTag(pattern, name);
});

const isSet = (value: unknown): boolean => value !== null;

/**
 * Every setting of a policy, in the order in which they are checked. Types, defaults, validation, inheritance
 * from patterns and the API's schemas all come from here.
 */
export const POLICY_FIELDS = {
  throughput: field(nullable(ThroughputSchema, checkThroughput), {
    description: 'The most starts in each sliding window, such as `{"1s": 5, "1h": 1000}`.',
    isEnough: isSet,
  }),
  maxConcurrent: field(count(), { description: "The most attempts in flight at once.", isEnough: isSet }),
  requestTimeoutSeconds: field(count(MAX_TIMEOUT_SECONDS), {
    description: "How long an attempt waits for a response. Null means 300.",
    isEnough: isSet,
  }),
  retryMaxAttempts: field(count(), {
    description:
      "Attempts in all, the first included. Null means no end, or with `list` one retry for each wait.",
    goesWith: "retryStrategy",
  }),
  retryStrategy: field(choice(RETRY_STRATEGIES, "none"), {
    description: "How the wait between attempts grows. With `none` there is one attempt.",
    isEnough: (strategy) => strategy !== "none",
  }),
  retryInitialDelaySeconds: field(SECONDS, {
    description: "The wait before the first retry. Required with `fixed` and `exponential`.",
    goesWith: "retryStrategy",
  }),
  retryMaxDelaySeconds: field(SECONDS, {
    description: "The longest wait of `exponential`.",
    goesWith: "retryStrategy",
  }),
  retryDelaysSeconds: field(nullable(RETRY_DELAYS.schema as v.GenericSchema<number[]>), {
    description: "The wait before each retry. Required with `list`. With more attempts, the last repeats.",
    goesWith: "retryStrategy",
  }),
  retryJitter: field(FLAG, {
    description: "Scales each wait by a random 0.5 to 1.5.",
    goesWith: "retryStrategy",
  }),
  retryOn: field(choice(RETRY_ON, "5xx_and_network"), {
    description: "Which failures get another attempt.",
    goesWith: "retryStrategy",
  }),
  on429: field(choice(ON_429, "retry"), {
    description:
      "`retry` counts a 429 as a 5xx. `fail` leaves it to `retryOn`. `hold` stops the tag for as long as it asks.",
    isEnough: (on429) => on429 === "hold",
  }),
  on410: field(nullable(v.picklist(["disable"])), {
    description: "With `disable`, a 410 is a dead letter, and holds the tag until someone releases it.",
    isEnough: isSet,
  }),
  breakerFailures: field(count(), {
    description: "After this many 5xx or network failures in a row, the tag is held.",
    isEnough: isSet,
  }),
  breakerProbeSeconds: field(count(MAX_PROBE_SECONDS), {
    description: "How often one request goes while the breaker holds the tag. Null means 60.",
  }),
  fairBy: field(PATTERN, {
    description: "A pattern such as `customer:*`. Waiting triggers take turns by their tag that matches it.",
    isEnough: isSet,
  }),
  ordered: field(FLAG, {
    description: "The tag's triggers go one at a time, in order, each through all its retries.",
    isEnough: (ordered) => ordered,
  }),
  hours: field(nullable(Trimmed, parseHours), {
    description:
      "When attempts may start, such as `MON-FRI 09:00-17:00`, in each trigger's zone unless one follows.",
    isEnough: isSet,
  }),
  weightFrom: field(nullable(Trimmed, parseWeightSource), {
    description:
      "Where an answer has its request's real weight: `body:usage.total_tokens` or `header:NAME`, or several joined by `+`.",
  }),
};

export type PolicyFieldName = keyof typeof POLICY_FIELDS;
export type PolicyValues = { [Name in PolicyFieldName]: (typeof POLICY_FIELDS)[Name]["default"] };

export interface PolicySettings extends PolicyValues {
  tag: string;
}

export interface TagPolicy extends PolicySettings {
  id: string;
  projectId: string;
  version: string;
  createdAt: string;
  updatedAt: string;
}

export interface StoredPolicy extends TagPolicy {
  /** For the code that made the policy. No reply shows it. */
  notes?: Record<string, string | number | boolean>;
}

export function shownPolicy({ notes: _, ...policy }: StoredPolicy): TagPolicy {
  return policy;
}

export const POLICY_FIELD_LIST = Object.entries(POLICY_FIELDS) as [PolicyFieldName, PolicyField<unknown>][];

/** An object with a property for each field. The caller vouches for the types. */
export function byPolicyField<Result extends Record<PolicyFieldName, unknown> = PolicyValues>(
  entryFor: (field: PolicyField<unknown>, name: PolicyFieldName) => unknown,
): NoInfer<Result> {
  return Object.fromEntries(POLICY_FIELD_LIST.map(([name, each]) => [name, entryFor(each, name)])) as Result;
}

export const POLICY_DEFAULTS: PolicyValues = byPolicyField((each) => each.default);

/** A stored policy lacks the fields that were added after it was last saved. */
export function withDefaults(stored: TagPolicy): TagPolicy {
  return { ...stored, ...byPolicyField((each, name) => (name in stored ? stored[name] : each.default)) };
}
