import type { Execution, Trigger } from "../contract/replies.ts";
import { owes } from "../model/follow-ups.ts";
import { isTruncated } from "../model/response.ts";
import { remainingRunsOf, startOf } from "../model/runs.ts";
import { waitsForHours } from "../model/sending-hours.ts";
import { sentToOf } from "../model/sent-to.ts";
import { traceIdOf } from "../model/traces.ts";
import {
  type DeliveryRecord,
  dismissedAtOf,
  type ExecutionRecord,
  isSuccess,
  outcomeOf,
  type SentTo,
  scheduledAtOf,
  shownStatusOf,
  type TriggerRecord,
} from "../model/trigger.ts";
import { locationIn } from "../rules/answers.ts";
import { isoTime, optionalTime } from "../rules/durations.ts";
import { cronOf } from "../rules/schedules/kinds.ts";
import { shownSettings } from "../rules/trigger-settings.ts";
import { maskUrl } from "../sending/target-url.ts";

const MOST_REDIRECT_CHARACTERS = 300;

/** Why an instance was skipped. */
export function skipReasonOf({ status, run }: DeliveryRecord): string | undefined {
  if (status !== "skipped" || !run) return undefined;
  if (run.isOverQuota) return "The monthly quota was used up";
  if (run.isOverlap) return "An earlier run was unfinished";
  return run.missedRuns ? `Duecall was too late for ${run.missedRuns} of the cron's runs` : undefined;
}

function lastErrorOf(trigger: TriggerRecord): string | null {
  if (trigger.kind === "recurring") return null;
  const skipReason = skipReasonOf(trigger);
  if (skipReason) return skipReason;
  const { execution } = trigger;
  if (execution?.endedAt === undefined || isSuccess(execution)) return null;
  return (
    execution.errorMessage ?? `HTTP ${execution.response?.status}${redirectOf(execution, trigger.definition)}`
  );
}

function redirectOf(execution: ExecutionRecord, definition: SentTo): string {
  const location = locationIn(execution.response);
  const target = location ? URL.parse(location, sentToOf(execution, definition).url) : null;
  return target ? `, a redirect to ${maskUrl(target.href).slice(0, MOST_REDIRECT_CHARACTERS)}` : "";
}

function callbackOf(trigger: TriggerRecord, callback: TriggerRecord | undefined): Trigger["callback"] {
  if (!callback) return owes(trigger, "callback") ? { status: "pending", lastError: null } : null;
  const status =
    callback.status === "completed" ? "delivered" : callback.status === "expired" ? "failed" : "pending";
  return { status, lastError: lastErrorOf(callback) };
}

/** Holds none of the target's secrets. `readViews` adds its callback, and `liveViewsOf` what a waiter waits for. */
export function triggerView(trigger: TriggerRecord, callback?: TriggerRecord): Trigger {
  const { definition } = trigger;
  const recurring = trigger.kind === "recurring" ? trigger : undefined;
  const delivery = trigger.kind === "recurring" ? undefined : trigger;
  return {
    id: trigger.id,
    kind: trigger.kind === "callback" ? "one-shot" : trigger.kind,
    status: shownStatusOf(trigger),
    outcome: outcomeOf(trigger),
    scheduledAt: isoTime(scheduledAtOf(trigger)),
    nextAttemptAt: optionalTime(trigger.status === "active" ? trigger.pending.at : delivery?.next?.at),
    expiresAt: optionalTime(delivery?.expiresAt),
    cronExpiresAt: recurring?.expiresAt ?? null,
    attempts: delivery?.execution?.attemptNumber ?? 0,
    blockedBy: null,
    blockedReason: waitsForHours(trigger) ? "hours" : null,
    lastError: lastErrorOf(trigger),
    callback: callbackOf(trigger, callback),
    progress: JSON.parse(delivery?.execution?.progress ?? "null"),
    method: definition.method,
    url: maskUrl(definition.url),
    headerNames: [...new Set(definition.headers.map(([name]) => name.toLowerCase()))],
    bodySize: definition.bodySize,
    tags: definition.tags,
    weights: Object.fromEntries(definition.weights ?? []),
    customKey: trigger.customKey ?? null,
    ...shownSettings(definition, trigger),
    startsAt: optionalTime(recurring && startOf(recurring)),
    schedule: recurring?.schedule ?? null,
    remainingRuns: recurring && definition.maxRuns ? remainingRunsOf(recurring) : null,
    cron: recurring ? cronOf(recurring.schedule) : null,
    timezone: definition.timezone ?? null,
    recurringId: delivery?.run?.recurringId ?? null,
    overlap: recurring ? (recurring.overlap ?? "allow") : null,
    pausedUntil: optionalTime(recurring?.pause?.until),
    dismissedAt: optionalTime(dismissedAtOf(trigger)),
    missedRuns: delivery?.run?.missedRuns ?? null,
    callerTraceId: trigger.callerTraceId ?? null,
    createdAt: isoTime(trigger.createdAt),
    updatedAt: isoTime(trigger.updatedAt),
  };
}

export function executionView(
  trigger: { id: string; customKey?: string; definition: SentTo & { title?: string } },
  execution: ExecutionRecord,
): Execution {
  const { url, tags } = sentToOf(execution, trigger.definition);
  const { startedAt, endedAt, response } = execution;
  return {
    id: execution.id,
    triggerId: trigger.id,
    title: trigger.definition.title ?? null,
    customKey: trigger.customKey ?? null,
    url: maskUrl(url),
    tags,
    traceId: traceIdOf(execution.id) ?? null,
    attemptNumber: execution.attemptNumber,
    triggeredBy: execution.triggeredBy,
    status: endedAt === undefined ? "started" : "complete",
    scheduledAt: isoTime(execution.dueAt),
    startedAt: isoTime(startedAt),
    completedAt: optionalTime(endedAt),
    durationMs: endedAt === undefined ? null : Math.max(0, Math.round(endedAt - startedAt)),
    responseStatus: response?.status ?? null,
    responseHeaders: response?.headers ?? null,
    responseBody: response?.body ?? null,
    responseSize: response?.size ?? null,
    responseTruncated: response !== undefined && isTruncated(response),
    errorMessage: execution.errorMessage ?? null,
    isDeadLetter: execution.isDeadLetter ?? false,
  };
}
