import { readDateTime } from "../date-time.ts";
import { quote, refuseField } from "../refusal.ts";
import { parseTimezone } from "../time-zones.ts";
import windows from "../windows-zones.json" with { type: "json" };

/** The lines of an iCalendar event that say when it repeats (RFC 5545, section 3.8). */

export interface CalendarTime {
  wallTime: number;
  isDate: boolean;
  /** Without one, it is in the rule's zone. */
  timezone?: string;
}

export interface CalendarLines {
  /** In one spelling. */
  text: string;
  rule: string;
  start?: CalendarTime;
  /** That of `DTSTART`, if it has a `TZID`. */
  namedZone?: string;
  exceptions: CalendarTime[];
}

/** A value runs to the next line's name, since spaces also stand where a long line was folded. */
const LINE =
  /([a-z-]+)((?:; ?[a-z-]+=(?:"[^"]*"|[^";:]*))*):(.*?)(?: (?=[a-z-]+(?::|; ?(?:tzid|value|x-[a-z-]+)=))|$)/giy;
const UNNAMED_RULE = /(?<=^|[^;:,] )(?=(?:freq|interval|count|until|wkst|by[a-z]+) ?=)/i;
const WINDOWS_ZONES = new Map(Object.entries(windows.zones));

export function refuseRule(fieldName: string, reason: string): never {
  refuseField(fieldName, `has an invalid rule: ${reason}`);
}

export function parseCalendarTime(
  text: string,
  timezone: string | undefined,
  fieldName: string,
): CalendarTime {
  const [, year, month, day, time, utc] =
    /^(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d:?\d\d:?\d\d)(Z)?)?$/.exec(text) ?? [];
  const wallTime =
    readDateTime(`${year}${month}${day}t${time?.replaceAll(":", "") ?? "0000"}`)?.wallTime ?? Number.NaN;
  if (!(Number(year) >= 1000) || Number.isNaN(wallTime)) {
    refuseRule(fieldName, `${quote(text)} is no date such as 20300131, or time such as 20300131T090000`);
  }
  return { wallTime, isDate: time === undefined, timezone: utc ? "UTC" : timezone };
}

/** Outlook names zones as Windows does. */
function zoneIn(parameters: string, fieldName: string): string | undefined {
  const name = /; ?TZID="?([^";]*)/i.exec(parameters)?.[1]?.trim();
  if (name === undefined) return undefined;
  return parseTimezone(WINDOWS_ZONES.get(name.toLowerCase()) ?? name, fieldName, "in TZID");
}

export function parseCalendarLines(written: string, fieldName: string): CalendarLines {
  const text = /rrule:/i.test(written) ? written : written.replace(UNNAMED_RULE, "RRULE:");
  const matches = [...text.matchAll(LINE)];
  const unread = text.slice(matches.reduce((length, [line]) => length + line.length, 0));
  if (unread) refuseRule(fieldName, `${quote(unread)} is no line such as RRULE:FREQ=WEEKLY;BYDAY=TU`);

  const lines = matches.map(([, name = "", parameters = "", value = ""]) => ({
    name: name.toUpperCase(),
    timezone: zoneIn(parameters, fieldName),
    value: value.replaceAll(" ", "").toUpperCase(),
  }));
  // An event's length says nothing of when it starts.
  const other = lines.find(({ name }) => !["DTSTART", "RRULE", "EXDATE", "DTEND", "DURATION"].includes(name));
  if (other)
    refuseRule(fieldName, `${other.name} is not supported. Keep only the DTSTART, RRULE and EXDATE lines`);
  const [starts = [], rules = [], exceptions = []] = ["DTSTART", "RRULE", "EXDATE"].map((wanted) =>
    lines.filter(({ name }) => name === wanted),
  );
  const [[start], [rule]] = [starts, rules];
  if (!rule || rules.length > 1 || starts.length > 1)
    refuseRule(fieldName, "it needs one RRULE, and at most one DTSTART");

  const kept = [...starts, rule, ...exceptions];
  const spelt = kept.map(
    ({ name, timezone, value }) => `${name}${timezone ? `;TZID=${timezone}` : ""}:${value}`,
  );
  return {
    text: kept.length === 1 ? rule.value : spelt.join(" "),
    rule: rule.value,
    start: start && parseCalendarTime(start.value, start.timezone, fieldName),
    namedZone: start?.timezone,
    exceptions: exceptions.flatMap(({ value, timezone }) =>
      value.split(",").map((time) => parseCalendarTime(time, timezone, fieldName)),
    ),
  };
}
