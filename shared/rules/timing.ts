import { DAY_MS, isoTime, SECOND_MS, startOfSecond } from "./durations.ts";
import { quote, refuseField } from "./refusal.ts";
import { openSchedule, readSchedule } from "./schedules/kinds.ts";
import { firstRunOf } from "./schedules/schedule.ts";
import { addStep, evaluateTime, MAX_YEARS_AHEAD, parseTimeExpression } from "./time-expression.ts";
import { isSameZone, parseTimezone } from "./time-zones.ts";
import type { FieldName } from "./trigger-fields.ts";
import type { TimingInput } from "./trigger-input.ts";

// Later times have no four-digit year to be written with.
export const END_OF_YEAR_9999 = Date.UTC(10_000, 0, 1);

export interface SingleTime {
  kind: "one-shot";
  at: number;
  isPast: boolean;
  expiresAt?: number;
  timezone?: string;
  /** How much of `at` is a spread's delay. */
  spreadMs?: number;
}

export interface RecurringTime {
  kind: "recurring";
  schedule: string;
  /** Before any spread. */
  firstRunAt: number;
  timezone?: string;
  /** As given, or else the moment of the call. */
  startsAt: number;
  endOfCount?: number;
  hasEnd?: boolean;
}

export type Timing = SingleTime | RecurringTime;

type NameOf = (field: FieldName) => string;

/** What a trigger's times mean at `now`. Whether a past time still runs is left to the caller. */
export function resolveTiming(input: TimingInput, now: number, nameOf: NameOf = String): Timing {
  const { timing, refusal } = resolveStoredTiming(input, now, nameOf);
  if (refusal) throw refusal;
  return timing;
}

/**
 * For times that may be those of a stored trigger. `refusal` is what a new trigger would get for them: an expiry
 * that has passed, a rule that has ended, or a cron in a form that is no longer taken. It must not stop one that
 * keeps them unchanged.
 */
export function resolveStoredTiming(
  input: TimingInput,
  now: number,
  nameOf: NameOf = String,
): { timing: Timing; refusal?: unknown } {
  const { timing, fault } = resolveScheduledAt(input, now, nameOf);
  try {
    if (fault) refuseField(nameOf("scheduledAt"), fault);
    if (input.expiresAt !== undefined) {
      const runAt = timing.kind === "one-shot" ? timing.at : timing.firstRunAt;
      const expiresAt = checkedExpiry(input.expiresAt, timing.timezone, runAt, nameOf("expiresAt"));
      if (timing.kind === "one-shot") timing.expiresAt = expiresAt;
      const latest = runAt + ((input.spreadSeconds ?? 1) - 1) * SECOND_MS;
      if (latest > runAt && expiryOfRun(input.expiresAt, timing.timezone, latest) < latest)
        refuseField(
          nameOf("expiresAt"),
          `is before the end of the spread (${isoTime(latest)}), so it might never be sent`,
        );
    }
    return { timing };
  } catch (refusal) {
    return { timing, refusal };
  }
}

/** For an expiry that `resolveTiming` accepted. `now` in it stands for `runAt`. */
export function expiryOfRun(expiresAt: string, timezone: string | undefined, runAt: number): number {
  return evaluateTime(parseTimeExpression(expiresAt, "expiresAt"), timezone, runAt);
}

/** A time that schedules nothing, such as the bound of a list. */
export function resolveTime(
  text: string,
  timezone: string | undefined,
  now: number,
  fieldName: string,
): number {
  const time = evaluateTime(parseTimeExpression(text, fieldName), timezone, now);
  if (time < 0 || time >= END_OF_YEAR_9999) refuseField(fieldName, `must be in the years 1970 to 9999`);
  return time;
}

/** For an edit that would make a single time of a recurring trigger, or the reverse. */
export function refuseChangeOfKind(stored: { kind: string }, fieldName: string): never {
  if (stored.kind !== "recurring") refuseField(fieldName, "must be a time, as the trigger is not recurring");
  refuseField(fieldName, "must be cron(...), rate(...) or rrule(...), as the trigger is recurring");
}

export function namesZone(scheduledAt: string): boolean {
  return readSchedule(scheduledAt, "scheduledAt")?.timezone !== undefined;
}

/** The zone that is given, or that the schedule names. */
export function zoneOf(input: TimingInput, nameOf: NameOf = String): string | undefined {
  const [zoneField, timeField] = [nameOf("timezone"), nameOf("scheduledAt")];
  const given = input.timezone === undefined ? undefined : parseTimezone(input.timezone, zoneField);
  const named = readSchedule(input.scheduledAt, timeField)?.timezone;
  if (given !== undefined && named !== undefined && !isSameZone(given, named)) {
    refuseField(zoneField, `is ${given}, but ${timeField} names ${named}. Leave out one of them`);
  }
  return given ?? named;
}

function resolveScheduledAt(
  input: TimingInput,
  now: number,
  nameOf: NameOf,
): { timing: Timing; fault?: string } {
  const [text, fieldName, timezone] = [input.scheduledAt, nameOf("scheduledAt"), zoneOf(input, nameOf)];
  const schedule = readSchedule(text, fieldName)?.schedule;
  if (schedule !== undefined) return resolveSchedule({ ...input, timezone }, schedule, now, nameOf);

  const expression = parseTimeExpression(text, fieldName);
  const at = evaluateTime(expression, timezone, now);
  if (at < 0) refuseField(fieldName, `must not be before 1970`);
  if (isTooFarAhead(at, now, timezone))
    refuseField(fieldName, `must be at most ${MAX_YEARS_AHEAD} years ahead`);
  // Dropping the milliseconds must not turn `now` into a missed time.
  const isPast = expression.start === "now" ? at < startOfSecond(now) : at <= now;
  return { timing: { kind: "one-shot", at, isPast, ...(timezone && { timezone }) } };
}

function resolveSchedule(
  { timezone, startsAt: start }: TimingInput,
  text: string,
  now: number,
  nameOf: NameOf,
): { timing: RecurringTime; fault?: string } {
  const fieldName = nameOf("scheduledAt");
  const given = start === undefined ? undefined : resolveTime(start, timezone, now, nameOf("startsAt"));
  const startsAt = given ?? startOfSecond(now);
  const schedule = openSchedule(text, { timezone, startsAt }, fieldName);
  const { hasEnd, endOfCount } = schedule;
  const first = firstRunOf(schedule, given, now);
  if (first === undefined && !hasEnd)
    refuseField(fieldName, `never matches: no day has such a run as ${quote(text)} names`);
  if (first !== undefined && isTooFarAhead(first, now, timezone)) {
    refuseField(
      fieldName,
      `must be at most ${MAX_YEARS_AHEAD} years ahead; this ${text.split("(")[0]} first runs at ${isoTime(first)}`,
    );
  }
  return {
    timing: {
      kind: "recurring",
      schedule: text,
      firstRunAt: first ?? now,
      startsAt,
      endOfCount,
      hasEnd,
      ...(timezone && { timezone }),
    },
    fault:
      first === undefined
        ? "has no run left: its COUNT or UNTIL is reached, or it never matches"
        : schedule.fault?.(),
  };
}

function checkedExpiry(text: string, timezone: string | undefined, runAt: number, fieldName: string): number {
  const expiresAt = evaluateTime(parseTimeExpression(text, fieldName), timezone, runAt);
  if (expiresAt < runAt) {
    refuseField(
      fieldName,
      `(${isoTime(expiresAt)}) is before the scheduled time (${isoTime(runAt)}), so nothing could be sent`,
    );
  }
  if (isTooFarAhead(expiresAt, runAt, timezone)) {
    refuseField(fieldName, `must be at most ${MAX_YEARS_AHEAD} years after the scheduled time`);
  }
  return expiresAt;
}

function isTooFarAhead(time: number, from: number, timezone: string | undefined): boolean {
  // Nearly every time passes this first test, which needs no zone.
  if (time - from < MAX_YEARS_AHEAD * 365 * DAY_MS) return false;
  return time > addStep(from, { unit: "months", amount: MAX_YEARS_AHEAD * 12 }, timezone);
}
