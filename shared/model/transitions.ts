import type { ResponseHead } from "../rules/answers.ts";
import type { AttemptSettings } from "../rules/attempt-settings.ts";
import { LAST_CHANCE_MS, RECORDING_MS } from "../rules/timings/attempts.ts";
import { isPlainCallback, withCallbackOwed, withTurnKeptForCallbacks } from "./callback.ts";
import { withTicketSpent } from "./follow-ups.ts";
import { awaitingAck, jobOf, withSlotsFreed } from "./job.ts";
import { judgeAttempt, type Terms } from "./judge-attempt.ts";
import { BODY_GRACE_SECONDS, type TargetResponse } from "./response.ts";
import {
  type DeliveryRecord,
  type ExecutionRecord,
  firstExpiredMoment,
  type PendingRecord,
  type Place,
} from "./trigger.ts";

/** Each state change of a trigger that sends, as a pure function. The caller saves the result. */

/** A second, plus a margin so that it is also a second at the target. */
const ATTEMPT_SPACING_MS = 1050;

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
    ...withSlotsFreed(trigger),
    updatedAt: now,
  });
}

export function ended(
  trigger: DeliveryRecord,
  status: "completed" | "expired" | "cancelled" | "skipped",
  now: number,
): DeliveryRecord {
  const spent = withTicketSpent({ ticket: trigger.ticket, ...withSlotsFreed(trigger) });
  return changed(trigger, {
    status,
    next: undefined,
    place: undefined,
    lease: undefined,
    ...spent,
    updatedAt: now,
  });
}

export function expired(trigger: PendingRecord, now: number): DeliveryRecord {
  return ended(withCallbackOwed(trigger, "failure"), "expired", now);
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

export interface Claim extends AttemptSettings, Pick<Terms, "probes"> {
  executionId: string;
  ackSecret?: string;
  startAt: number;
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
      endsOn410: claim.endsOn410,
      probes: claim.probes,
      job: jobOf(trigger.definition, claim.ackSecret),
      refused: trigger.next.refused,
      rankAt: claim.waitsOutHolds ? (trigger.next.rankAt ?? trigger.next.at) : undefined,
    },
    ticket: trigger.ticket && { ...trigger.ticket, hasBegun: true },
    execution: {
      id: claim.executionId,
      attemptNumber: (trigger.execution?.attemptNumber ?? 0) + 1,
      triggeredBy: trigger.next.triggeredBy,
      dueAt: trigger.next.at,
      startedAt: claim.startAt,
      ackSecret: claim.ackSecret,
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
  const ticket = running.ticket && {
    ...running.ticket,
    hasBegun: running.ticket.hasBegun && before.ticket?.hasBegun,
  };
  const restored = { ...running, run, execution: before.execution, ticket };
  if (running.lease?.isCancelled) return ended(restored, "cancelled", now);
  return awaitingAttempt(restored, before.status === "retrying" ? "retrying" : "queued", before.next, now);
}

export interface AttemptResult {
  startedAt: number;
  endedAt: number;
  response?: TargetResponse;
  errorMessage?: string;
  refusedTokenId?: string;
  /** For an acknowledgement, whose recorded response does not tell its outcome. */
  judgedAs?: ResponseHead;
}

export function finished(
  trigger: DeliveryRecord,
  started: ExecutionRecord,
  { startedAt, endedAt, response, errorMessage, refusedTokenId, judgedAs }: AttemptResult,
  randomFraction: number,
): DeliveryRecord {
  const execution = Object.assign({}, started, {
    startedAt,
    endedAt,
    response,
    errorMessage,
    refusedTokenId,
  });
  const { lease, uncountedAttempts = 0 } = trigger;
  const attempt = Object.assign({}, lease, {
    waitsOutHolds: lease?.rankAt !== undefined,
    countedNumber: execution.attemptNumber - uncountedAttempts,
    endedAt,
    // A callback's receiver has no say in its retries.
    response: response && isPlainCallback(trigger) ? { ...response, headers: {} } : (judgedAs ?? response),
    hasStaleToken: refusedTokenId !== undefined,
    randomFraction,
  });
  const judgement = judgeAttempt(attempt);
  const isDeadLetter = judgement.kind === "deadLetter";
  const recorded = withCallbackOwed(
    changed(trigger, { execution: isDeadLetter ? { ...execution, isDeadLetter } : execution }),
    judgement.kind === "success" ? "success" : isDeadLetter ? "failure" : "other attempt",
  );
  const retried = (at: number, isCounted: boolean, next: Partial<PendingRecord["next"]>): DeliveryRecord =>
    awaitingAttempt(
      isCounted ? recorded : { ...recorded, uncountedAttempts: uncountedAttempts + 1 },
      "retrying",
      { ...next, at: notBeforeSpacing(recorded, at), triggeredBy: "retry" },
      endedAt,
    );
  switch (judgement.kind) {
    case "success":
    case "deadLetter":
      return withTurnKeptForCallbacks(recorded, (each) => ended(each, "completed", endedAt));
    case "awaitAck":
      return awaitingAck({ ...trigger, execution: { ...started, startedAt } }, endedAt);
    case "cancelled":
      return ended(recorded, "cancelled", endedAt);
    case "retry":
      return retried(judgement.at, judgement.isCounted, {
        refused: judgement.refused,
        isAtTheBack: (!judgement.isCounted && Boolean(lease?.probes?.length)) || undefined,
      });
    case "hold":
      return retried(endedAt, false, { refused: judgement.refused, rankAt: lease?.rankAt });
  }
}
