import { DAY_MS, startOfSecond } from "./durations.ts";
import { quote, refuseField } from "./refusal.ts";
import { openSchedule, readSchedule } from "./schedules/kinds.ts";
import { addStep, evaluateTime, MAX_YEARS_AHEAD, parseTimeExpression } from "./time-expression.ts";
import { isSameZone, parseTimezone } from "./time-zones.ts";
import type { InputField, TimingInput } from "./trigger-input.ts";

export const DEFAULT_PREVIEW_COUNT = 5;
export const MAX_PREVIEW_COUNT = 200;

// Later times have no four-digit year to be written with.
const END_OF_YEAR_9999 = Date.UTC(10_000, 0, 1);

export type Timing =
  | { kind: "one-shot"; at: number; isPast: boolean; expiresAt?: number; timezone?: string }
  | { kind: "recurring"; schedule: string; firstRunAt: number; timezone?: string };

export interface PreviewQuery {
  scheduledAt: string;
  timezone?: string;
  /** A time, which `now` in `scheduledAt` then stands for. */
  from?: string;
  count: number;
}

type NameOf = (field: InputField) => string;

/** What a trigger's times mean at `now`. Whether a past time still runs is left to the caller. */
export function resolveTiming(input: TimingInput, now: number, nameOf: NameOf): Timing {
  const { timing, refusal } = resolveStoredTiming(input, now, nameOf);
  if (refusal) throw refusal;
  return timing;
}

/**
 * For times that may be those of a stored trigger. `refusal` is what a new trigger would get for them: an expiry
 * that has passed, or a cron in a form that is no longer taken. It must not stop one that keeps them unchanged.
 */
export function resolveStoredTiming(
  input: TimingInput,
  now: number,
  nameOf: NameOf,
): { timing: Timing; refusal?: unknown } {
  const timing = resolveScheduledAt(input, now, nameOf);
  try {
    if (input.expiresAt !== undefined) {
      const runAt = timing.kind === "one-shot" ? timing.at : timing.firstRunAt;
      const expiresAt = checkedExpiry(input.expiresAt, timing.timezone, runAt, nameOf("expiresAt"));
      if (timing.kind === "one-shot") timing.expiresAt = expiresAt;
    }
    checkNewSchedule(timing, nameOf("scheduledAt"));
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

/** The runs strictly after `from`, earliest first. */
export function previewRuns(query: PreviewQuery, now: number): number[] {
  const timezone = zoneOf(query, String);
  const from = resolveTime(query.from ?? "now", timezone, now, "from");

  const timing = resolveTiming(query, from, String);
  const schedule = timing.kind === "recurring" ? openSchedule(timing.schedule, timing) : undefined;
  const runs: number[] = [];
  let run: number | undefined = timing.kind === "one-shot" ? timing.at : timing.firstRunAt;
  while (run !== undefined && run > from && run < END_OF_YEAR_9999 && runs.length < query.count) {
    runs.push(run);
    run = schedule?.nextAfter(run);
  }
  return runs;
}

export function namesZone(scheduledAt: string): boolean {
  return readSchedule(scheduledAt, "scheduledAt")?.timezone !== undefined;
}

/** The zone that is given, or that the schedule names. */
function zoneOf(input: Pick<TimingInput, "scheduledAt" | "timezone">, nameOf: NameOf): string | undefined {
  const [zoneField, timeField] = [nameOf("timezone"), nameOf("scheduledAt")];
  const given = input.timezone === undefined ? undefined : parseTimezone(input.timezone, zoneField);
  const named = readSchedule(input.scheduledAt, timeField)?.timezone;
  if (given !== undefined && named !== undefined && !isSameZone(given, named)) {
    refuseField(zoneField, `is ${given}, but ${timeField} names ${named}. Leave out one of them`);
  }
  return given ?? named;
}

function checkNewSchedule(timing: Timing, fieldName: string): void {
  const fault = timing.kind === "recurring" && openSchedule(timing.schedule, timing).fault?.();
  if (fault) refuseField(fieldName, fault);
}

function resolveScheduledAt(input: TimingInput, now: number, nameOf: NameOf): Timing {
  const [text, fieldName, timezone] = [input.scheduledAt, nameOf("scheduledAt"), zoneOf(input, nameOf)];
  const schedule = readSchedule(text, fieldName)?.schedule;
  if (schedule !== undefined) return resolveSchedule(schedule, timezone, now, fieldName);

  const expression = parseTimeExpression(text, fieldName);
  const at = evaluateTime(expression, timezone, now);
  if (at < 0) refuseField(fieldName, `must not be before 1970`);
  if (isTooFarAhead(at, now, timezone))
    refuseField(fieldName, `must be at most ${MAX_YEARS_AHEAD} years ahead`);
  // Dropping the milliseconds must not turn `now` into a missed time.
  const isPast = expression.start === "now" ? at < startOfSecond(now) : at <= now;
  return { kind: "one-shot", at, isPast, ...(timezone && { timezone }) };
}

function resolveSchedule(
  schedule: string,
  timezone: string | undefined,
  now: number,
  fieldName: string,
): Timing {
  const firstRunAt = openSchedule(schedule, { timezone }, fieldName).nextAfter(now);
  if (firstRunAt === undefined) {
    refuseField(
      fieldName,
      `has a cron that never matches, ${quote(schedule)}: none of its months has such a day`,
    );
  }
  if (isTooFarAhead(firstRunAt, now, timezone)) {
    refuseField(
      fieldName,
      `must be at most ${MAX_YEARS_AHEAD} years ahead; this cron first runs at ${iso(firstRunAt)}`,
    );
  }
  return { kind: "recurring", schedule, firstRunAt, ...(timezone && { timezone }) };
}

function checkedExpiry(text: string, timezone: string | undefined, runAt: number, fieldName: string): number {
  const expiresAt = evaluateTime(parseTimeExpression(text, fieldName), timezone, runAt);
  if (expiresAt < runAt) {
    refuseField(
      fieldName,
      `(${iso(expiresAt)}) is before the scheduled time (${iso(runAt)}), so nothing could be sent`,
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

function iso(time: number): string {
  return new Date(time).toISOString();
}
