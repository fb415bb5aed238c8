import { SECOND_MS } from "../durations.ts";

/** When a recurring trigger runs. */
export interface Schedule {
  /** The first run strictly after a time, or undefined if there is none. */
  nextAfter(after: number): number | undefined;
  /** Where it begins, if it counts from somewhere. */
  start?: number;
  /** It names its own end. */
  hasEnd?: boolean;
  /** What its trigger stores and gives back, so that no tick has to count from the start. */
  endOfCount?: number;
  /** Why a new trigger may not have it, although a stored one may keep it. */
  fault?(): string | undefined;
}

/** What a schedule's text leaves to its trigger. */
export interface ScheduleContext {
  timezone?: string;
  /** The start of a schedule that needs one and has none. */
  startsAt: number;
  endOfCount?: number;
}

/** One way to write a schedule, as `NAME(expression)`. Both functions refuse by `fieldName`. */
export interface ScheduleKind {
  /** One spelling for comparing and showing, and the zone that the expression names, if any. */
  normalise(expression: string, fieldName: string): { expression: string; timezone?: string };
  open(normalised: string, context: ScheduleContext, fieldName: string): Schedule;
}

/** A start of "now" by the caller's clock is a moment past when the call arrives. */
const JUST_STARTED_MS = 5 * SECOND_MS;

/** The first run of a schedule that is set at `now`. None is before `startsAt`. */
export function firstRunOf(
  schedule: Schedule,
  startsAt: number | undefined,
  now: number,
): number | undefined {
  const start = Math.max(startsAt ?? -Infinity, schedule.start ?? -Infinity);
  return schedule.nextAfter(start >= now - JUST_STARTED_MS ? start - 1 : now);
}
