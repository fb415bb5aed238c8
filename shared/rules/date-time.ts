import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./durations.ts";
import { daysInMonth } from "./wall-clock.ts";

/** A date and time as written, before a zone gives it an instant. */
export interface DateTime {
  wallTime: number;
  offsetMs?: number;
}

type Groups = Record<string, string | undefined>;

// The patterns here read lower case with single spaces.
const SECONDS = String.raw`(?<second>\d\d)(?:[.,]\d+)?`;
const OFFSET = String.raw`(?:(?:utc?|gmt)(?<offsetFromUtc>[+-]\d\d?(?::?\d\d)?)|(?<offset>[+-]\d\d(?::?\d\d)?))`;
// Go follows the offset with the zone's abbreviation, which adds nothing to it.
const ZONE = String.raw`(?: ?(?:${OFFSET}(?: (?:[a-z]{3,5}|[+-]\d{2,4})$)?|(?<name>z|utc?|gmt|[ecmp][sd]t)\b))?`;
const TIME_OF_DAY = new RegExp(
  String.raw`(?:^| at | ?(?<=\d ?)t ?|[ ,])(?<hour>\d\d?)(?::(?<minute>\d\d)(?::${SECONDS})?|(?= ?[ap]\.?m))` +
    String.raw`(?: ?(?<half>[ap])\.?m\.?)?${ZONE}(?=[ ,]|$)`,
);
const BASIC_ISO = new RegExp(String.raw`^(?<date>\d{8})t(?<hour>\d\d)(?<minute>\d\d)(?:${SECONDS})?${ZONE}$`);
/** As in `GMT+0100 (Central European Time)`. */
const ZONE_COMMENT = /(?<=[+-]\d\d:?\d\d|utc?|gmt) ?\([^()]*\)$/;
const MAIL_DATE = /^[a-z]{3}, \d\d? [a-z]{3} \d{4} \d/;

/** A mail date defines these. Elsewhere CST could as well be China's or Cuba's. */
const MAIL_ZONE_HOURS: Record<string, number> = { e: -5, c: -6, m: -7, p: -8 };

// Luxon takes as many lines to be told these formats, and every cold start would load it.
const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const DATES = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`,
  String.raw`(?<day>\d\d?)\. ?(?<month>\d\d?)\. ?(?<year>\d{4})`,
  String.raw`(?<day>\d\d?) (?<month>[a-z]{3,}) (?<year>\d{4})`,
  String.raw`(?<month>[a-z]{3,}) (?<day>\d\d?) (?<year>\d{4})`,
  String.raw`(?<year>\d{4}) (?<month>[a-z]{3,}) (?<day>\d\d?)`,
].map((date) => new RegExp(`^(?:(?<weekday>[a-z]{3,}) )?${date}$`));
/** What `tuesday, the 1st of jan. 2030` and `1-jan-2030` have beyond their words and numbers. */
const FILLER = /(?<=\d)(?:st|nd|rd|th)\b|\b(?:the|of)\b|,|(?<=[a-z])[.-]|[.-](?= ?[a-z])/g;
/** HTTP's older form is the only one with a year of two digits. */
const OLD_HTTP_YEAR = /(?<=^[a-z]+day, \d\d-[a-z]{3}-)(?=\d\d$)/;

/** Undefined if `text` has no known spelling. Its numbers are NaN if it names a day or time that does not exist. */
export function readDateTime(text: string): DateTime | undefined {
  const bare = text.replace(ZONE_COMMENT, "");
  const basic = BASIC_ISO.exec(bare);
  const time = (basic ?? TIME_OF_DAY.exec(bare))?.groups ?? {};
  if (time.name?.match(/^[ecmp]/) && !MAIL_DATE.test(bare)) return undefined;

  const date = basic ? time.date?.replace(/(....)(..)/, "$1-$2-") : bare.replace(TIME_OF_DAY, " ");
  const day = readDay((date ?? "").replace(/^[ ,]+|[ ,]+$/g, ""));
  return day === undefined ? undefined : { wallTime: day + timeOfDayMs(time), offsetMs: offsetMsOf(time) };
}

export function isDateAlone(text: string): boolean {
  return readDay(text) !== undefined;
}

function readDay(text: string): number | undefined {
  const words = text.replace(OLD_HTTP_YEAR, "20").replace(FILLER, " ").replace(/ +/g, " ").trim();
  const date: Groups | undefined = DATES.find((form) => form.test(words))?.exec(words)?.groups;
  if (!date) return undefined;
  const indexIn = (names: string[], start: string): number =>
    names.findIndex((name) => name.startsWith(start));
  const { month: monthText = "", weekday } = date;
  const isMonthNamed = /^[a-z]/.test(monthText);
  const month = isMonthNamed ? indexIn(MONTHS, monthText) + 1 : Number(monthText);
  if ((isMonthNamed && month === 0) || (weekday && indexIn(WEEKDAYS, weekday) < 0)) return undefined;

  const [year, day] = [Number(date.year), Number(date.day)];
  if (month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month)) return Number.NaN;
  // Date.UTC would read the years 0 to 99 as 1900 to 1999.
  const wallTime = new Date(0).setUTCFullYear(year, month - 1, day);
  return weekday && indexIn(WEEKDAYS, weekday) !== new Date(wallTime).getUTCDay() ? Number.NaN : wallTime;
}

/** From `hour`, `minute`, `second` and `half`, which is `a` or `p`. NaN if there is no such time. */
export function timeOfDayMs(time: Groups): number {
  const [hour = 0, minute = 0, second = 0] = [time.hour, time.minute, time.second].map((n) => Number(n ?? 0));
  if (minute > 59 || second > 59 || (time.half && (hour < 1 || hour > 12))) return Number.NaN;
  const hourOfDay = time.half ? (hour % 12) + (time.half === "p" ? 12 : 0) : hour;
  const ms = hourOfDay * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS;
  // ISO 8601 allows 24:00 for the end of a day.
  return ms <= DAY_MS ? ms : Number.NaN;
}

function offsetMsOf({ offsetFromUtc, offset = offsetFromUtc, name }: Groups): number | undefined {
  if (name) return ((MAIL_ZONE_HOURS[name.charAt(0)] ?? 0) + (name.endsWith("dt") ? 1 : 0)) * HOUR_MS;
  if (!offset) return undefined;
  const [, hours = 0, minutes = 0] = /^.(\d\d?):?(\d\d)?$/.exec(offset)?.map((n) => Number(n ?? 0)) ?? [];
  if (hours > 23 || minutes > 59) return Number.NaN;
  return (offset.startsWith("-") ? -1 : 1) * (hours * HOUR_MS + minutes * MINUTE_MS);
}
