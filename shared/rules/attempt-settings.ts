import { RETRY_ON, type TagPolicy } from "./policy-fields.ts";
import { DEFAULT_TIMEOUT_SECONDS, type PolicyIndex, policyOf } from "./policy-resolution.ts";
import { listedDelaySeconds, type RetrySettings } from "./retries.ts";
import type { Settings } from "./trigger-fields.ts";

/** For a trigger that asks for attempts, and has no tag that says how. */
const DEFAULT_RETRY: RetrySettings = {
  strategy: "exponential",
  initialDelaySeconds: 10,
  maxDelaySeconds: 3600,
  jitter: true,
  on: "5xx_and_network",
};

export interface AttemptSettings {
  timeoutSeconds: number;
  retry?: RetrySettings;
  /** A refusal holds one of its tags, and costs it no attempt. */
  waitsOutHolds?: boolean;
  /** A 410 disables one of its tags, and is not retried. */
  endsOn410?: boolean;
}

/** Each wait is the longest that any list has in its place. */
function mergedDelays(lists: number[][]): number[] {
  const length = Math.max(...lists.map((list) => list.length));
  return Array.from({ length }, (_, at) =>
    Math.max(...lists.map((list) => listedDelaySeconds(list, at + 1))),
  );
}

function retryOfTags(policies: TagPolicy[]): RetrySettings | undefined {
  if (policies.length === 0) return undefined;
  const listOf = (policy: TagPolicy) =>
    (policy.retryStrategy === "list" && policy.retryDelaysSeconds) || undefined;
  const lists = policies.map(listOf).filter((list) => list !== undefined);
  const maxDelays = policies.flatMap((policy) => policy.retryMaxDelaySeconds ?? []);
  const maxAttempts = Math.min(
    ...policies.map((policy) => policy.retryMaxAttempts ?? (listOf(policy)?.length ?? Infinity) + 1),
  );
  return {
    strategy: policies.some((policy) => policy.retryStrategy === "exponential") ? "exponential" : "fixed",
    initialDelaySeconds: Math.max(...policies.map((policy) => policy.retryInitialDelaySeconds ?? 0)),
    ...(lists.length > 0 && { strategy: "list", delaysSeconds: mergedDelays(lists) }),
    ...(maxDelays.length > 0 && { maxDelaySeconds: Math.max(...maxDelays) }),
    ...(maxAttempts < Infinity && { maxAttempts }),
    jitter: policies.some((policy) => policy.retryJitter),
    on: policies
      .map((policy) => policy.retryOn)
      .reduce((strictest, on) => (RETRY_ON.indexOf(on) < RETRY_ON.indexOf(strictest) ? on : strictest)),
  };
}

function withOwnRetry(ofTags: RetrySettings | undefined, own: Settings): RetrySettings | undefined {
  const { retryDelaysSeconds: delaysSeconds, retryMaxAttempts: maxAttempts, retryOn: on } = own;
  if (!ofTags && !delaysSeconds && !maxAttempts) return undefined;
  return {
    ...(ofTags ?? DEFAULT_RETRY),
    ...(delaysSeconds && {
      strategy: "list",
      delaysSeconds,
      jitter: false,
      maxAttempts: delaysSeconds.length + 1,
    }),
    ...(maxAttempts && { maxAttempts }),
    ...(on && { on }),
    ...(own.retryAfter === "exact" && { isExact: true }),
  };
}

/** What its tags' policies say of a trigger's attempts, merged, and outranked by its own settings. */
export function attemptSettings(index: PolicyIndex, tags: string[], own: Settings = {}): AttemptSettings {
  const policies = tags.flatMap((tag) => policyOf(index, tag) ?? []);
  const timeouts = policies.flatMap((policy) => policy.requestTimeoutSeconds ?? []);
  const timeoutSeconds =
    own.requestTimeoutSeconds ?? (timeouts.length > 0 ? Math.min(...timeouts) : DEFAULT_TIMEOUT_SECONDS);
  const retry = withOwnRetry(retryOfTags(policies.filter((policy) => policy.retryStrategy !== "none")), own);
  const failsOn429 = policies.some(({ on429 }) => on429 === "fail");
  const settings: AttemptSettings = { timeoutSeconds };
  if (retry) settings.retry = failsOn429 ? { ...retry, on429: "fail" } : retry;
  if (!failsOn429 && policies.some(({ on429 }) => on429 === "hold")) settings.waitsOutHolds = true;
  if (policies.some(({ on410 }) => on410 === "disable")) settings.endsOn410 = true;
  return settings;
}
