import { isToldToWait, nextAttemptAt, type RetrySettings } from "../rules/retries.ts";
import { owing, withTicketSpent } from "./follow-ups.ts";
import { BODY_GRACE_SECONDS, type TargetResponse } from "./response.ts";
import {
  type DeliveryRecord,
  type ExecutionRecord,
  firstExpiredMoment,
  isSuccess,
  type PendingRecord,
  type Place,
} from "./trigger.ts";

/** Each state change of a trigger that sends, as a pure function. The caller saves the result. */

/** A second, plus a margin so that it is also a second at the target. */
const ATTEMPT_SPACING_MS = 1050;

/** Time for a live executor to record a result before the reaper may. */
const RECORDING_MS = 3000;

/** The usual one ends within a minute of the timeout. In the least, a live executor tries its write twice. */
const LAST_CHANCE_MS = { least: 10_000, usual: 25_000, overloaded: 90_000 };

export const EXECUTOR_DIED = "Executor died (status=started past reap_after)";

/** As a spread would, but on Node 20 several times faster where it adds properties. */
function changed<Change extends Partial<DeliveryRecord>>(
  trigger: DeliveryRecord,
  change: Change,
): DeliveryRecord & Change {
  return Object.assign({}, trigger, change);
}

export function notBeforeSpacing(trigger: DeliveryRecord, time: number): number {
  return trigger.execution ? Math.max(time, trigger.execution.startedAt + ATTEMPT_SPACING_MS) : time;
}

export function awaitingAttempt(
  trigger: DeliveryRecord,
  status: "registered" | "queued" | "retrying",
  next: PendingRecord["next"],
  now: number,
): PendingRecord {
  return changed(trigger, {
    status,
    next,
    turn: trigger.turn + 1,
    place: undefined,
    lease: undefined,
    updatedAt: now,
  });
}

export function ended(
  trigger: DeliveryRecord,
  status: "completed" | "expired" | "cancelled" | "skipped",
  now: number,
): DeliveryRecord {
  const owesCallback = trigger.definition.callbackUrl && (status === "completed" || status === "expired");
  const spent = withTicketSpent(trigger);
  return changed(trigger, {
    status,
    next: undefined,
    place: undefined,
    lease: undefined,
    ...spent,
    ...(owesCallback && owing(spent, { kind: "callback", turn: trigger.turn })),
    updatedAt: now,
  });
}

/** An attempt in flight goes on, and is the last. */
export function cancelled(trigger: DeliveryRecord, now: number): DeliveryRecord {
  if (!trigger.lease) return ended(trigger, "cancelled", now);
  return changed(trigger, { lease: { ...trigger.lease, isCancelled: true }, updatedAt: now });
}

export function isExpiredAt(trigger: DeliveryRecord, time: number): boolean {
  return time >= (firstExpiredMoment(trigger) ?? Infinity);
}

export function waitingAt(trigger: PendingRecord, place: Place, now: number): PendingRecord {
  return { ...trigger, status: trigger.status === "retrying" ? "retrying" : "queued", place, updatedAt: now };
}

export function replayed(trigger: DeliveryRecord, now: number): PendingRecord {
  const next = { at: notBeforeSpacing(trigger, now), triggeredBy: "replay" } as const;
  return awaitingAttempt({ ...trigger, expiresAt: undefined }, "queued", next, now);
}

export interface Claim {
  executionId: string;
  startAt: number;
  timeoutSeconds: number;
  retry?: RetrySettings;
  waitsOutHolds?: true;
}

export function claimed(trigger: PendingRecord, claim: Claim, now: number): DeliveryRecord {
  const reapAt = claim.startAt + (claim.timeoutSeconds + BODY_GRACE_SECONDS) * 1000 + RECORDING_MS;
  return changed(trigger, {
    status: "running",
    next: undefined,
    place: undefined,
    lease: {
      reapAt,
      retry: claim.retry,
      rankAt: claim.waitsOutHolds && (trigger.next.rankAt ?? trigger.next.at),
    },
    ticket: trigger.ticket && { ...trigger.ticket, hasBegun: true },
    execution: {
      id: claim.executionId,
      attemptNumber: (trigger.execution?.attemptNumber ?? 0) + 1,
      triggeredBy: trigger.next.triggeredBy,
      dueAt: trigger.next.at,
      startedAt: claim.startAt,
    },
    updatedAt: now,
  });
}

/** Extends a lease that has run out. An overloaded table, or a reaper that was kept away, speaks for more time. */
export function withLastChance(running: DeliveryRecord, now: number, isOverloaded: boolean): DeliveryRecord {
  const usualEnd = (running.lease?.reapAt ?? now) + LAST_CHANCE_MS.usual;
  let reapAt = Math.max(usualEnd, now + LAST_CHANCE_MS.least);
  if (now > usualEnd + LAST_CHANCE_MS.least) reapAt = now + LAST_CHANCE_MS.usual;
  if (isOverloaded) reapAt = now + LAST_CHANCE_MS.overloaded;
  return { ...running, lease: { ...running.lease, reapAt, isLastChance: true } };
}

/** Takes back a claim under which no byte was sent. */
export function unclaimed(running: DeliveryRecord, before: PendingRecord, now: number): DeliveryRecord {
  const run = running.run && { ...running.run, wasClaimed: true as const };
  const restored = { ...running, run, execution: before.execution, ticket: before.ticket };
  if (running.lease?.isCancelled) return ended(restored, "cancelled", now);
  return awaitingAttempt(restored, before.status === "retrying" ? "retrying" : "queued", before.next, now);
}

export interface AttemptResult {
  startedAt: number;
  endedAt: number;
  response?: TargetResponse;
  errorMessage?: string;
  refusedTokenId?: string;
}

function retried(recorded: DeliveryRecord, retryAt: number, now: number, rankAt?: number): DeliveryRecord {
  const next = { at: notBeforeSpacing(recorded, retryAt), triggeredBy: "retry", rankAt } as const;
  return awaitingAttempt(recorded, "retrying", next, now);
}

export function finished(
  trigger: DeliveryRecord,
  started: ExecutionRecord,
  { startedAt, endedAt, response, errorMessage, refusedTokenId }: AttemptResult,
  randomFraction: number,
): DeliveryRecord {
  const execution = Object.assign({}, started, {
    startedAt,
    endedAt,
    response,
    errorMessage,
    refusedTokenId,
  });
  const recorded = { ...trigger, execution };
  if (isSuccess(execution)) return ended(recorded, "completed", endedAt);
  if (trigger.lease?.isCancelled) return ended(recorded, "cancelled", endedAt);

  const uncountedAttempts = trigger.uncountedAttempts ?? 0;
  const uncounted = { ...recorded, uncountedAttempts: uncountedAttempts + 1 };
  const rankAt = trigger.lease?.rankAt;
  if (refusedTokenId) return retried(uncounted, endedAt, endedAt);
  if (rankAt !== undefined && isToldToWait(response?.status, response?.headers["retry-after"]))
    return retried(uncounted, endedAt, endedAt, rankAt);

  const isCallback = trigger.kind === "callback";
  const retryAt = nextAttemptAt({
    retry: trigger.lease?.retry,
    attemptNumber: execution.attemptNumber - uncountedAttempts,
    responseStatus: response?.status,
    retryAfter: isCallback ? undefined : response?.headers["retry-after"],
    endedAt,
    randomFraction,
  });
  if (retryAt === undefined) {
    return ended({ ...trigger, execution: { ...execution, isDeadLetter: true } }, "completed", endedAt);
  }
  return retried(recorded, retryAt, endedAt);
}
