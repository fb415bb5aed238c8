import { startOfSecond } from "../rules/durations.ts";
import { withTicketSpent } from "./follow-ups.ts";
import { gatheredAt } from "./rank.ts";
import { orderRankOf } from "./ticket.ts";
import { awaitingAttempt, ended, notBeforeSpacing } from "./transitions.ts";
import type { DeliveryRecord, PendingRecord } from "./trigger.ts";

/** What creating or editing a trigger does to its wait, as pure functions. */

/** A time that a call gave, as judged at the call's own `now`. */
export interface GivenTime {
  at: number;
  isFuture: boolean;
  isMissed: boolean;
  /** The call said to skip a time that has passed. */
  isSkipWanted?: boolean;
}

/** For a trigger whose time changes: it stands by that from now on. */
export function unranked<T extends DeliveryRecord>(trigger: T): T {
  return { ...trigger, ...withTicketSpent(trigger), shiftedRank: undefined, replayedAt: undefined };
}

/** Any attempts that it has made no longer count against its retry policy. */
export function scheduled(
  trigger: DeliveryRecord,
  { at, isMissed, isSkipWanted }: GivenTime,
  now: number,
): DeliveryRecord {
  const timed = {
    ...unranked(trigger),
    scheduledAt: at,
    uncountedAttempts: trigger.execution?.attemptNumber,
  };
  if (isMissed) return { ...ended(timed, "skipped", now), ...(!isSkipWanted && { isSkippedUnasked: true }) };
  const next = { at: notBeforeSpacing(trigger, at), triggeredBy: "schedule" } as const;
  return awaitingAttempt(timed, "registered", next, now);
}

/** It leaves its line and applies again for the same time, since its tags may have changed. */
export function keepingTime(trigger: DeliveryRecord, now: number): DeliveryRecord {
  const { next, status } = trigger;
  if (!next) return trigger;
  const kept = status === "queued" || status === "retrying" ? status : "registered";
  return awaitingAttempt(trigger, kept, next, now);
}

/**
 * Given the time that it has, a trigger that is already due stays due instead of counting as missed.
 * A retry moves only to the future, so that sending a trigger again does not cut its backoff short.
 */
export function rescheduled(trigger: DeliveryRecord, time: GivenTime, now: number): DeliveryRecord {
  const stays = trigger.scheduledAt === time.at || (trigger.status === "retrying" && !time.isFuture);
  return trigger.next && stays ? keepingTime(trigger, now) : scheduled(trigger, time, now);
}

/** A retry stays one, and only comes sooner. */
export function dueNow(trigger: PendingRecord, now: number): DeliveryRecord {
  const scheduledAt = Math.min(trigger.scheduledAt, startOfSecond(now));
  const keepsRank = trigger.ticket?.hasBegun || orderRankOf(trigger).dueAt <= now;
  const next = { ...trigger.next, at: notBeforeSpacing(trigger, now) };
  return keepingTime({ ...(keepsRank ? trigger : unranked(trigger)), scheduledAt, next }, now);
}

/**
 * Moves its next attempt, from now if that is already due, and its expiry by as much. Never further back than now.
 * Its rank moves by the same rule, from where it stands, so a retry that is far off stays ahead of those behind it.
 */
export function shifted(
  trigger: PendingRecord,
  shift: (time: number) => number,
  now: number,
): DeliveryRecord {
  const second = startOfSecond(now);
  const startOf = (time: number): number => Math.max(second, startOfSecond(time));
  const moved = (time: number): number => Math.max(second, shift(startOf(time)));
  const at = moved(trigger.next.at);
  if (at === startOf(trigger.next.at)) return keepingTime(trigger, now);

  const expiresAt = trigger.expiresAt && trigger.expiresAt + at - startOfSecond(trigger.next.at);
  const time = { at, isFuture: at > now, isMissed: false };
  const timed = scheduled({ ...trigger, expiresAt, declaredAs: undefined }, time, now);
  const { ticket, followUps } = trigger;
  const rank = orderRankOf(trigger);
  const dueAt = moved(rank.dueAt);
  if (ticket?.hasBegun || dueAt === startOf(rank.dueAt))
    return { ...timed, ticket, followUps, shiftedRank: rank };
  const meetsOthers = rank.dueAt <= second || dueAt === second;
  return { ...timed, shiftedRank: meetsOthers ? gatheredAt(rank, dueAt, now) : { ...rank, dueAt } };
}
