import { nextRun, nextRunOfFields } from "./cron.ts";
import { ambiguityOf } from "./cron-ambiguity.ts";
import { normaliseCron, parseCron } from "./cron-syntax.ts";
import { DAY_MS, startOfSecond } from "./durations.ts";
import { quote, refuseField } from "./refusal.ts";
import {
  addStep,
  evaluateTime,
  MAX_YEARS_AHEAD,
  parseTimeExpression,
  tidyExpression,
} from "./time-expression.ts";
import { isSameZone, parseTimezone } from "./time-zones.ts";
import type { InputField, TimingInput } from "./trigger-input.ts";

export const DEFAULT_PREVIEW_COUNT = 5;
export const MAX_PREVIEW_COUNT = 200;

// Later times have no four-digit year to be written with.
const END_OF_YEAR_9999 = Date.UTC(10_000, 0, 1);

const CRON = /^cron ?\( ?(?:(?:cron_)?tz ?= ?["']?([^ "']*)["']?(?= ))?(.*)\)$/i;
/** A nickname, a zone, or fields that begin as only a cron's do. */
const BARE_CRON = /^(?:@|(?:cron_)?tz ?=|(?!.*(?:[:|]|\b[ap]\.?m\b))(?:[\d*,/-]+ ){2}\S+ \S)/i;

export type Timing =
  | { kind: "one-shot"; at: number; isPast: boolean; expiresAt?: number; timezone?: string }
  | { kind: "recurring"; cron: string; firstRunAt: number; timezone?: string };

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
  const timing = resolveScheduledAt(input.scheduledAt, zoneOf(input, nameOf), now, nameOf("scheduledAt"));
  try {
    if (input.expiresAt !== undefined) {
      const runAt = timing.kind === "one-shot" ? timing.at : timing.firstRunAt;
      const expiresAt = checkedExpiry(input.expiresAt, timing.timezone, runAt, nameOf("expiresAt"));
      if (timing.kind === "one-shot") timing.expiresAt = expiresAt;
    }
    checkOneMeaning(timing, nameOf("scheduledAt"));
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

  const timing = resolveScheduledAt(query.scheduledAt, timezone, from, "scheduledAt");
  checkOneMeaning(timing, "scheduledAt");
  const runs: number[] = [];
  let run: number | undefined = timing.kind === "one-shot" ? timing.at : timing.firstRunAt;
  while (run !== undefined && run > from && run < END_OF_YEAR_9999 && runs.length < query.count) {
    runs.push(run);
    run = timing.kind === "recurring" ? nextRun(timing.cron, timezone, run) : undefined;
  }
  return runs;
}

function matchCron(text: string, fieldName: string): RegExpExecArray | null {
  const tidy = tidyExpression(text, fieldName);
  return CRON.exec(BARE_CRON.test(tidy) ? `cron(${tidy})` : tidy);
}

export function isRecurring(scheduledAt: string): boolean {
  return matchCron(scheduledAt, "scheduledAt") !== null;
}

export function hasZonePrefix(scheduledAt: string): boolean {
  return matchCron(scheduledAt, "scheduledAt")?.[1] !== undefined;
}

/** The zone that is given, or that a cron's prefix names. */
function zoneOf(input: Pick<TimingInput, "scheduledAt" | "timezone">, nameOf: NameOf): string | undefined {
  const [zoneField, timeField] = [nameOf("timezone"), nameOf("scheduledAt")];
  const given = input.timezone === undefined ? undefined : parseTimezone(input.timezone, zoneField);
  const prefix = matchCron(input.scheduledAt, timeField)?.[1];
  if (prefix === undefined) return given;
  const named = parseTimezone(prefix, timeField, "before its cron");
  if (given !== undefined && !isSameZone(given, named)) {
    refuseField(zoneField, `is ${given}, but the cron in ${timeField} names ${named}. Leave out one of them`);
  }
  return given ?? named;
}

function checkOneMeaning(timing: Timing, fieldName: string): void {
  const ambiguity = timing.kind === "recurring" && ambiguityOf(timing.cron);
  if (ambiguity) refuseField(fieldName, `has an ambiguous cron ${ambiguity}`);
}

function resolveScheduledAt(
  text: string,
  timezone: string | undefined,
  now: number,
  fieldName: string,
): Timing {
  const wrappedCron = matchCron(text, fieldName)?.[2];
  if (wrappedCron !== undefined) return resolveCron(normaliseCron(wrappedCron), timezone, now, fieldName);

  const expression = parseTimeExpression(text, fieldName);
  const at = evaluateTime(expression, timezone, now);
  if (at < 0) refuseField(fieldName, `must not be before 1970`);
  if (isTooFarAhead(at, now, timezone))
    refuseField(fieldName, `must be at most ${MAX_YEARS_AHEAD} years ahead`);
  // Dropping the milliseconds must not turn `now` into a missed time.
  const isPast = expression.start === "now" ? at < startOfSecond(now) : at <= now;
  return { kind: "one-shot", at, isPast, ...(timezone && { timezone }) };
}

function resolveCron(cron: string, timezone: string | undefined, now: number, fieldName: string): Timing {
  const firstRunAt = nextRunOfFields(parseCron(cron, fieldName), timezone, now);
  if (firstRunAt === undefined) {
    refuseField(
      fieldName,
      `has a cron that never matches, ${quote(cron)}: none of its months has such a day`,
    );
  }
  if (isTooFarAhead(firstRunAt, now, timezone)) {
    refuseField(
      fieldName,
      `must be at most ${MAX_YEARS_AHEAD} years ahead; this cron first runs at ${iso(firstRunAt)}`,
    );
  }
  return { kind: "recurring", cron, firstRunAt, ...(timezone && { timezone }) };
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
