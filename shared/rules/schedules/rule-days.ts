import { DAY_MS } from "../durations.ts";
import { daysInMonth } from "../wall-clock.ts";
import type { Rule } from "./rule-syntax.ts";

/** Which days a rule picks. A day is its number, counted from 1970 on a zone's clocks. */

/** What FREQ names, numbered without gaps. A rule that is more frequent than daily goes day by day. */
export interface Periods {
  indexOf(day: number): number;
  firstDayOf(index: number): number;
}

const THURSDAY = 4;

const dateOf = (day: number): Date => new Date(day * DAY_MS);
const firstOf = (year: number, month = 0): number => Date.UTC(year, month) / DAY_MS;

function weeks(weekStart: number): Periods {
  return {
    indexOf: (day) => Math.floor((day + THURSDAY - weekStart) / 7),
    firstDayOf: (index) => index * 7 - THURSDAY + weekStart,
  };
}

export function periodsOf({ FREQ, WKST }: Rule): Periods {
  if (FREQ === "YEARLY") return { indexOf: (day) => dateOf(day).getUTCFullYear(), firstDayOf: firstOf };
  if (FREQ === "WEEKLY") return weeks(WKST);
  if (FREQ !== "MONTHLY") return { indexOf: (day) => day, firstDayOf: (index) => index };
  return {
    indexOf: (day) => dateOf(day).getUTCFullYear() * 12 + dateOf(day).getUTCMonth(),
    firstDayOf: (index) => firstOf(Math.floor(index / 12), index % 12),
  };
}

/** `place` counts from 1. */
function isListed(list: number[], place: number, length: number): boolean {
  return list.includes(place) || list.includes(place - length - 1);
}

/** A week belongs to the year of its fourth day, so the first holds 4 January. */
function isInListedWeek(list: number[], weekStart: number, day: number): boolean {
  const { indexOf, firstDayOf } = weeks(weekStart);
  const year = dateOf(firstDayOf(indexOf(day)) + 3).getUTCFullYear();
  const first = indexOf(firstOf(year) + 3);
  return isListed(list, indexOf(day) - first + 1, indexOf(firstOf(year + 1) + 3) - first);
}

/** A rule that names no day takes it from its start. */
function withDaysOfStart(rule: Rule, start: Date): Rule {
  const { FREQ, BYDAY, BYMONTHDAY, BYYEARDAY, BYWEEKNO, BYMONTH = [start.getUTCMonth() + 1] } = rule;
  if (BYDAY || BYMONTHDAY || BYYEARDAY) return rule;
  if (FREQ === "WEEKLY" || BYWEEKNO) return { ...rule, BYDAY: [{ weekday: start.getUTCDay() }] };
  if (FREQ === "MONTHLY") return { ...rule, BYMONTHDAY: [start.getUTCDate()] };
  return FREQ === "YEARLY" ? { ...rule, BYMONTH, BYMONTHDAY: [start.getUTCDate()] } : rule;
}

export function dayFilterOf(rule: Rule, startDay: number): (day: number) => boolean {
  const { FREQ, WKST, BYDAY, BYMONTH, BYMONTHDAY, BYYEARDAY, BYWEEKNO } = withDaysOfStart(
    rule,
    dateOf(startDay),
  );
  let month = { first: 0, length: 0, number: 0, yearFirst: 0, yearLength: 0 };
  return (day) => {
    // Days come in order, and a Date for each would take most of a search's time.
    if (day < month.first || day >= month.first + month.length) {
      const date = dateOf(day);
      const [year, number] = [date.getUTCFullYear(), date.getUTCMonth() + 1];
      const [first, yearFirst] = [firstOf(year, number - 1), firstOf(year)];
      month = {
        first,
        length: daysInMonth(year, number),
        number,
        yearFirst,
        yearLength: firstOf(year + 1) - yearFirst,
      };
    }
    if (BYMONTH && !BYMONTH.includes(month.number)) return false;
    if (BYMONTHDAY && !isListed(BYMONTHDAY, day - month.first + 1, month.length)) return false;
    if (BYYEARDAY && !isListed(BYYEARDAY, day - month.yearFirst + 1, month.yearLength)) return false;
    const countsInMonth = FREQ === "MONTHLY" || BYMONTH !== undefined;
    const before = day - (countsInMonth ? month.first : month.yearFirst);
    const left = (countsInMonth ? month.length : month.yearLength) - before;
    const isNamed = BYDAY?.some(
      ({ weekday, nth }) =>
        (day + THURSDAY - weekday) % 7 === 0 &&
        (!nth || nth === Math.floor(before / 7) + 1 || -nth === Math.ceil(left / 7)),
    );
    return isNamed !== false && (!BYWEEKNO || isInListedWeek(BYWEEKNO, WKST, day));
  };
}
