import { type CalendarTime, parseCalendarLines } from "../../../../shared/rules/schedules/calendar-lines.ts";
import { readSchedule } from "../../../../shared/rules/schedules/kinds.ts";
import { parseRule, type Rule } from "../../../../shared/rules/schedules/rule-syntax.ts";
import { ApiError } from "../../../../shared/runtime/errors.ts";

const UNITS = {
  SECONDLY: "second",
  MINUTELY: "minute",
  HOURLY: "hour",
  DAILY: "day",
  WEEKLY: "week",
  MONTHLY: "month",
  YEARLY: "year",
};
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const SUFFIXES: Record<string, string> = { one: "st", two: "nd", few: "rd" };

const listed = (words: unknown[]): string => new Intl.ListFormat("en-GB").format(words.map(String));
const inUtc = (time: number, options: Intl.DateTimeFormatOptions): string =>
  new Date(time).toLocaleString("en-GB", { ...options, timeZone: "UTC" });

function ordinal(place: number): string {
  if (place < 0) return place === -1 ? "last" : `${ordinal(-place)} to last`;
  return place + (SUFFIXES[new Intl.PluralRules("en", { type: "ordinal" }).select(place)] ?? "th");
}

function places(list: number[]): string {
  return `the ${listed([...list.filter((place) => place > 0), ...list.filter((place) => place < 0)].map(ordinal))}`;
}

function timeInWords({ wallTime, isDate, timezone }: CalendarTime): string {
  const day = inUtc(wallTime, { dateStyle: "long" });
  return isDate ? day : [day, inUtc(wallTime, { timeStyle: "short" }), timezone].filter(Boolean).join(" ");
}

function timesOfDay({ BYHOUR, BYMINUTE, BYSECOND }: Rule): unknown[] {
  const seconds = BYSECOND && BYSECOND.join() !== "0" && `at second ${listed(BYSECOND)}`;
  if (!BYHOUR || !BYMINUTE || BYHOUR.length * BYMINUTE.length > 6)
    return [BYHOUR && `in hour ${listed(BYHOUR)}`, BYMINUTE && `at minute ${listed(BYMINUTE)}`, seconds];
  const times = BYHOUR.flatMap((hour) =>
    BYMINUTE.map((minute) => inUtc(Date.UTC(2000, 0, 1, hour, minute), { timeStyle: "short" })),
  );
  return [`at ${listed(times)}`, seconds];
}

function recurrenceInWords(expression: string): string {
  const { start, exceptions, rule: text } = parseCalendarLines(expression, "rule");
  const rule = parseRule(text, "rule");
  const { INTERVAL, COUNT, UNTIL, BYDAY, BYMONTH, BYMONTHDAY, BYYEARDAY, BYWEEKNO, BYSETPOS } = rule;
  const unit = UNITS[rule.FREQ];
  const weekdays = BYDAY?.map(({ weekday, nth }) => (nth ? `the ${ordinal(nth)} ` : "") + WEEKDAYS[weekday]);
  return [
    INTERVAL === 1 ? `Every ${unit}` : `Every ${INTERVAL} ${unit}s`,
    BYMONTH && `in ${listed(BYMONTH.map((month) => inUtc(Date.UTC(2000, month - 1), { month: "long" })))}`,
    BYWEEKNO && `in ${places(BYWEEKNO)} week`,
    BYYEARDAY && `on ${places(BYYEARDAY)} day of the year`,
    BYMONTHDAY && `on ${places(BYMONTHDAY)} day of the month`,
    weekdays && `${BYMONTHDAY || BYYEARDAY ? "if that is" : "on"} ${listed(weekdays)}`,
    ...timesOfDay(rule),
    BYSETPOS && `only ${places(BYSETPOS)} of these in each ${unit}`,
    start && `from ${timeInWords(start)}`,
    COUNT && (COUNT === 1 ? "once" : `${COUNT} times`),
    UNTIL && `until ${timeInWords(UNTIL)}`,
    exceptions.length > 0 && `except ${listed(exceptions.map(timeInWords))}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** For `rrule(...)` and `rate(...)`. Undefined for anything else, and for one that is invalid. */
export function ruleInWords(text: string): string | undefined {
  try {
    const [, kind, expression = ""] =
      /^(\w+)\((.*)\)$/.exec(readSchedule(text, "rule")?.schedule ?? "") ?? [];
    if (kind === "rate") return `Every ${expression.replace(/^1 /, "")}`;
    return kind === "rrule" ? recurrenceInWords(expression) : undefined;
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}
