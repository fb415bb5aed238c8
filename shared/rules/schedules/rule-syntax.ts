import { quote } from "../refusal.ts";
import { type CalendarTime, parseCalendarTime, refuseRule } from "./calendar-lines.ts";

const FREQUENCIES = ["SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"] as const;
export type Frequency = (typeof FREQUENCIES)[number];

const WEEKDAYS = ["SU", "MO", "TU", "WE", "TH", "FR", "SA"];
const MOST_REPEATS = 1_000_000_000;

/** The least and the most of each list. Where the least is negative, those count from the end and 0 is none. */
const LISTS = {
  BYSECOND: [0, 59],
  BYMINUTE: [0, 59],
  BYHOUR: [0, 23],
  BYMONTHDAY: [-31, 31],
  BYYEARDAY: [-366, 366],
  BYWEEKNO: [-53, 53],
  BYMONTH: [1, 12],
  BYSETPOS: [-366, 366],
} as const;

type Lists = { -readonly [Name in keyof typeof LISTS]?: number[] };

/** An RRULE of RFC 5545, section 3.3.10. Lists ascend, without repeats. Sunday is 0. */
export interface Rule extends Lists {
  FREQ: Frequency;
  INTERVAL: number;
  COUNT?: number;
  UNTIL?: CalendarTime;
  WKST: number;
  BYDAY?: { weekday: number; nth?: number }[];
}

const PARTS = ["FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", ...Object.keys(LISTS)];

/** What the RFC forbids. */
function conflictIn({ FREQ, COUNT, UNTIL, BYDAY, ...lists }: Rule): string | undefined {
  const isAny = (...frequencies: Frequency[]): boolean => frequencies.includes(FREQ);
  if (COUNT && UNTIL) return "it may have COUNT or UNTIL, not both";
  if (lists.BYWEEKNO && !isAny("YEARLY")) return "BYWEEKNO needs FREQ=YEARLY";
  if (lists.BYYEARDAY && isAny("DAILY", "WEEKLY", "MONTHLY")) return `BYYEARDAY cannot go with FREQ=${FREQ}`;
  if (lists.BYMONTHDAY && isAny("WEEKLY")) return "BYMONTHDAY cannot go with FREQ=WEEKLY";
  if (BYDAY?.some(({ nth }) => nth) && (!isAny("MONTHLY", "YEARLY") || lists.BYWEEKNO)) {
    return "a numbered day such as 2TU needs FREQ=MONTHLY or YEARLY, and no BYWEEKNO. For every second Tuesday, write INTERVAL=2";
  }
  return undefined;
}

/** Reads upper case with no spaces. */
export function parseRule(text: string, fieldName: string): Rule {
  const reject: (reason: string) => never = (reason) => refuseRule(fieldName, reason);
  const parts = new Map<string, string>();
  for (const part of text.split(";").filter(Boolean)) {
    const [, name = part, value = ""] = /^([^=]*)=(.*)$/.exec(part) ?? [];
    if (!PARTS.includes(name)) reject(`${quote(name)} is none of the parts ${PARTS.join(", ")}`);
    if (parts.has(name)) reject(`it has ${name} twice`);
    parts.set(name, value);
  }
  function numberIn(name: string, value: string, least: number, most: number): number {
    const number = /^[+-]?\d+$/.test(value) ? Number(value) : Number.NaN;
    if (number >= least && number <= most && (number !== 0 || least === 0)) return number;
    return reject(
      `${name} must be from ${least} to ${most}${least < 0 ? ", but not 0" : ""}; got ${quote(value)}`,
    );
  }
  function weekdayIn(name: string, value: string): number {
    if (!WEEKDAYS.includes(value)) reject(`${name} takes the days ${WEEKDAYS.join(", ")}`);
    return WEEKDAYS.indexOf(value);
  }
  const listOf = (name: string): string[] | undefined =>
    parts.has(name) ? [...new Set(parts.get(name)?.split(","))] : undefined;

  const [count, until] = [parts.get("COUNT"), parts.get("UNTIL")];
  const rule: Rule = {
    FREQ:
      FREQUENCIES.find((name) => name === parts.get("FREQ")) ??
      reject(`FREQ must be one of ${FREQUENCIES.join(", ")}`),
    INTERVAL: numberIn("INTERVAL", parts.get("INTERVAL") ?? "1", 1, MOST_REPEATS),
    COUNT: count === undefined ? undefined : numberIn("COUNT", count, 1, MOST_REPEATS),
    UNTIL: until === undefined ? undefined : parseCalendarTime(until, undefined, fieldName),
    WKST: weekdayIn("WKST", parts.get("WKST") ?? "MO"),
    BYDAY: listOf("BYDAY")?.map((day) => ({
      weekday: weekdayIn("BYDAY", day.replace(/^[+-]?\d+/, "")),
      nth: day.length > 2 ? numberIn("A number in BYDAY", day.slice(0, -2), -53, 53) : undefined,
    })),
  };
  for (const [name, [least, most]] of Object.entries(LISTS)) {
    const numbers = listOf(name)?.map((value) => numberIn(name, value, least, most));
    rule[name as keyof Lists] = numbers && [...new Set(numbers)].sort((a, b) => a - b);
  }
  const conflict = conflictIn(rule);
  return conflict ? reject(conflict) : rule;
}
