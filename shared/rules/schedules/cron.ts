import { ambiguityOf } from "../cron-ambiguity.ts";
import { type CronFields, type DayOfMonth, normaliseCron, parseCron } from "../cron-syntax.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../durations.ts";
import { parseTimezone } from "../time-zones.ts";
import { daysInMonth, startOfDay } from "../wall-clock.ts";
import type { ScheduleKind } from "./schedule.ts";
import { nextWallRun } from "./wall-runs.ts";

// The rarest day a cron can name, a fifth weekday in February, can be 40 years away.
const SEARCHED_MS = 41 * 366 * DAY_MS;

const SUNDAY = 0;
const SATURDAY = 6;

/** With no `cron(...)` around it: a nickname, a zone, or fields that begin as only a cron's do. */
export const BARE_CRON = /^(?:@|(?:cron_)?tz ?=|(?!.*(?:[:|]|\b[ap]\.?m\b))(?:[\d*,/-]+ ){2}\S+ \S)/i;
const ZONE_PREFIX = /^(?:cron_)?tz ?= ?["']?([^ "']*)["']?(?= )/i;

export const cron: ScheduleKind = {
  normalise(text, fieldName) {
    const [prefix = "", zone] = ZONE_PREFIX.exec(text) ?? [];
    const timezone = zone === undefined ? undefined : parseTimezone(zone, fieldName, "before its cron");
    return { expression: normaliseCron(text.slice(prefix.length)), timezone };
  },
  open(expression, { timezone }, fieldName) {
    const fields = parseCron(expression, fieldName);
    const firstFrom = (wallTime: number): number => firstMatch(fields, wallTime);
    const runs = { firstFrom, hasFixedHours: fields.hours.length < 24, isPaced: fields.isPaced };
    return { nextAfter: (after) => nextWallRun(runs, timezone, after), fault: () => ambiguityOf(expression) };
  },
};

/** The first matching wall time from `from` on, or Infinity. */
function firstMatch(fields: CronFields, from: number): number {
  const date = new Date(startOfDay(from));
  while (date.getTime() < from + SEARCHED_MS) {
    if (!fields.months.includes(date.getUTCMonth() + 1)) {
      date.setUTCMonth(date.getUTCMonth() + 1, 1);
      continue;
    }
    const timeOfDayMs = matchesDay(fields, date)
      ? firstTimeOfDayMs(fields, from - date.getTime())
      : undefined;
    if (timeOfDayMs !== undefined) return date.getTime() + timeOfDayMs;
    date.setTime(date.getTime() + DAY_MS);
  }
  return Infinity;
}

function matchesDay({ daysOfMonth, weekdays, needsBothDays }: CronFields, date: Date): boolean {
  if (!daysOfMonth && !weekdays) return true;
  const day = date.getUTCDate();
  const lastDay = daysInMonth(date.getUTCFullYear(), date.getUTCMonth() + 1);
  const byDayOfMonth = daysOfMonth?.some((named) => dayMeantBy(named, date, lastDay) === day);
  const byWeekday = weekdays?.some(
    ({ weekday, nth }) =>
      weekday === date.getUTCDay() &&
      (nth === undefined || (nth === "last" ? lastDay - day < 7 : nth === Math.ceil(day / 7))),
  );
  const verdicts = [byDayOfMonth, byWeekday];
  return needsBothDays ? !verdicts.includes(false) : verdicts.includes(true);
}

/** In the month of `date`. A day that the month lacks stays outside it. */
function dayMeantBy(named: DayOfMonth, date: Date, lastDay: number): number {
  const day = named.isFromEnd ? lastDay - named.day : named.day;
  if (!named.isWorkday || day < 1 || day > lastDay) return day;
  switch (new Date(date.getTime() + (day - date.getUTCDate()) * DAY_MS).getUTCDay()) {
    case SATURDAY:
      return day === 1 ? day + 2 : day - 1;
    case SUNDAY:
      return day === lastDay ? day - 2 : day + 1;
    default:
      return day;
  }
}

function firstTimeOfDayMs({ hours, minutes, seconds }: CronFields, earliestMs: number): number | undefined {
  for (const hour of hours) {
    if ((hour + 1) * HOUR_MS <= earliestMs) continue;
    for (const minute of minutes) {
      const minuteStartMs = hour * HOUR_MS + minute * MINUTE_MS;
      if (minuteStartMs + MINUTE_MS <= earliestMs) continue;
      const second = seconds.find((candidate) => minuteStartMs + candidate * SECOND_MS >= earliestMs);
      if (second !== undefined) return minuteStartMs + second * SECOND_MS;
    }
  }
  return undefined;
}
