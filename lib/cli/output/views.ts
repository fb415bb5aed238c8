import type { Execution, PolicySettings, Trigger } from "../../../shared/contract/replies.ts";
import { RETRY_DELAYS } from "../../../shared/rules/policy-fields.ts";
import { settingsAsText } from "../../../shared/rules/trigger-settings.ts";
import { weightsAsText } from "../../../shared/rules/weights.ts";
import { type Cell, type Columns, printFields, printTable } from "./table.ts";
import { type Color, colored, counted, print } from "./terminal.ts";

const STATUS_COLORS: Record<string, Color> = {
  succeeded: "green",
  failed: "red",
  expired: "red",
  skipped: "yellow",
  queued: "yellow",
  paused: "yellow",
  retrying: "yellow",
  cancelled: "dim",
};

/** In UTC, and in a form that can be pasted back into an option. */
export function toSecond(time: string | null): string | null {
  return time?.replace(/\.\d+Z$/, "Z") ?? null;
}

function statusOf({ status, outcome, dismissedAt }: Trigger): Cell {
  return status === "completed" && outcome
    ? colored(STATUS_COLORS[outcome], `${status} (${dismissedAt ? "dismissed" : outcome})`)
    : colored(STATUS_COLORS[status], status);
}

export function resultOf(execution: Execution): Cell {
  if (execution.status === "started") return "in flight";
  const { responseStatus, errorMessage, isDeadLetter } = execution;
  const hasSucceeded =
    errorMessage === null && responseStatus !== null && responseStatus >= 200 && responseStatus < 300;
  return colored(
    hasSucceeded ? "green" : "red",
    `${isDeadLetter ? "DEAD " : ""}${errorMessage ?? responseStatus}`,
  );
}

export const TRIGGER_COLUMNS: Columns<Trigger> = {
  ID: (trigger) => trigger.id,
  STATUS: statusOf,
  SCHEDULED: (trigger) => toSecond(trigger.scheduledAt),
  NAME: (trigger) => trigger.title ?? trigger.customKey,
  TAGS: (trigger) => trigger.tags.join(",") || null,
  REQUEST: (trigger) => `${trigger.method} ${trigger.url}`,
};

export const ATTEMPT_COLUMNS: Columns<Execution> = {
  ATTEMPT: (execution) => execution.attemptNumber,
  SOURCE: (execution) => execution.triggeredBy,
  STARTED: (execution) => execution.startedAt,
  TOOK: ({ durationMs }) => (durationMs === null ? null : `${durationMs} ms`),
  RESULT: resultOf,
};

function retriesOf(policy: PolicySettings): string | null {
  if (policy.retryStrategy === "none") return null;
  const cap = policy.retryMaxDelaySeconds === null ? "" : `..${policy.retryMaxDelaySeconds}s`;
  const list = policy.retryStrategy === "list" ? policy.retryDelaysSeconds : null;
  const waits = list ? RETRY_DELAYS.toText(list) : `${policy.retryInitialDelaySeconds}s${cap}`;
  const attempts = `${policy.retryMaxAttempts ?? (list ? list.length + 1 : "unlimited")} attempts`;
  const jitter = policy.retryJitter ? ", jitter" : "";
  return `${policy.retryStrategy} ${waits}, ${attempts}${jitter}`;
}

function flowOf(policy: PolicySettings): string | null {
  const { on410, breakerFailures, breakerProbeSeconds, fairBy, ordered, weightFrom, hours } = policy;
  const parts = [
    on410 && "disabled by a 410",
    breakerFailures && `breaker after ${breakerFailures}`,
    breakerProbeSeconds && `probe every ${breakerProbeSeconds}s`,
    fairBy && `fair by ${fairBy}`,
    ordered && "ordered",
    hours && `hours ${hours}`,
    weightFrom && `weight from ${weightFrom}`,
  ];
  return parts.filter(Boolean).join(", ") || null;
}

export const POLICY_COLUMNS: Columns<PolicySettings> = {
  TAG: (policy) => policy.tag,
  THROUGHPUT: ({ throughput }) =>
    Object.entries(throughput ?? {})
      .map(([window, rate]) => `${rate}/${window}`)
      .join(" ") || null,
  CONCURRENCY: (policy) => policy.maxConcurrent,
  TIMEOUT: ({ requestTimeoutSeconds }) => requestTimeoutSeconds && `${requestTimeoutSeconds}s`,
  RETRIES: retriesOf,
  "RETRY ON": (policy) => (policy.retryStrategy === "none" ? null : policy.retryOn),
  "ON 429": ({ on429, retryStrategy }) => (on429 === "retry" && retryStrategy === "none" ? null : on429),
  FLOW: flowOf,
};

export function describePolicy(policy: PolicySettings): string {
  return Object.entries(POLICY_COLUMNS)
    .filter(([heading, cellOf]) => heading !== "TAG" && cellOf(policy) !== null)
    .map(([heading, cellOf]) => `${heading.toLowerCase()} ${cellOf(policy)}`)
    .join("; ");
}

/** `attempts` are newest first. */
export function printTrigger(trigger: Trigger, attempts: Execution[]): void {
  printFields({
    Trigger: `${trigger.id} (${trigger.kind})`,
    ...Object.fromEntries(settingsAsText(trigger)),
    "Custom key": trigger.customKey,
    Status: statusOf(trigger),
    "Waits for":
      trigger.blockedReason === "hours"
        ? "its hours"
        : trigger.blockedReason && `${trigger.blockedBy ?? "the project"} (${trigger.blockedReason})`,
    Request: `${trigger.method} ${trigger.url}`,
    Headers: trigger.headerNames.join(", "),
    Body: trigger.bodySize === 0 ? null : counted(trigger.bodySize, "byte"),
    Tags: trigger.tags.join(", "),
    Weights: weightsAsText(trigger.weights),
    Cron: trigger.cron,
    Schedule: trigger.cron ? null : trigger.schedule,
    "Runs left": trigger.remainingRuns,
    Overlap: trigger.overlap,
    "Paused until": toSecond(trigger.pausedUntil),
    "Time zone": trigger.timezone,
    "Instance of": trigger.recurringId,
    Scheduled: toSecond(trigger.scheduledAt),
    "Next attempt": toSecond(trigger.nextAttemptAt),
    Expires: trigger.cronExpiresAt ?? toSecond(trigger.expiresAt),
    Progress: trigger.progress === null ? null : JSON.stringify(trigger.progress),
    Callback:
      trigger.callback && [trigger.callback.status, trigger.callback.lastError ?? []].flat().join(": "),
    Dismissed: toSecond(trigger.dismissedAt),
    "Last error": trigger.lastError,
  });
  if (attempts.length === 0) return;
  print();
  printTable(ATTEMPT_COLUMNS, attempts);
  const body = attempts[0]?.responseBody;
  if (!body) return;
  print();
  print(colored("bold", attempts[0]?.responseTruncated ? "Last response (truncated)" : "Last response"));
  for (const line of body.trimEnd().split(/\r?\n/)) print("  ", line.replaceAll("\t", "  "));
}
