import { timeOfDayMs } from "./date-time.ts";
import { DAY_MS } from "./durations.ts";
import { quote, refuseField } from "./refusal.ts";
import { parseTimezone } from "./time-zones.ts";

export const MAX_HOURS_LENGTH = 300;

/** When attempts may start. */
export interface Hours {
  /** In one spelling. */
  text: string;
  /** From the start of Monday, on the zone's clocks. The end is excluded, and may lie in the next week. */
  ranges: [startMs: number, endMs: number][];
  timezone?: string;
}

const DAYS = ["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"];
const EVERY_DAY = DAYS.map((_, day) => day);

const DAY = "(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*";
const TIME = String.raw`\d\d?(?::\d\d)?(?: ?[AP]M\b)?`;
const DASH = " ?[-–] ?";
const PART = new RegExp(
  String.raw`(?:(${DAY})(?:${DASH}(${DAY}))?\b:?|(${TIME})${DASH}(${TIME}))[ ,;]*`,
  "giy",
);

/** NaN if there is no such time. */
function readTime(text: string): number {
  const [, hour, minute, half] = /^(\d+)(?::(\d+))? ?([ap])?/.exec(text.toLowerCase()) ?? [];
  // `9-5` could end at five in the morning or in the afternoon.
  return minute || half ? timeOfDayMs({ hour, minute, half }) : Number.NaN;
}

const timeText = (ms: number): string => (ms === DAY_MS ? "24:00" : new Date(ms).toISOString().slice(11, 16));

/** Times apply to the days before them, and days with no times after them are open throughout. */
export function parseHours(given: string, fieldName: string): Hours {
  if (given.length > MAX_HOURS_LENGTH)
    refuseField(fieldName, `must be at most ${MAX_HOURS_LENGTH} characters`);
  const written = given.trim().replace(/\s+/g, " ");
  const reject: (fault: string) => never = (fault) =>
    refuseField(
      fieldName,
      `${fault}. Write hours such as 08:00-21:00, or MON-FRI 09:00-17:00, SAT 10:00-14:00 Europe/Paris`,
    );
  function dayOf(name: string): number {
    const day = DAYS.findIndex((full) => full.startsWith(name.toUpperCase()));
    return day < 0 ? reject(`has no day ${quote(name)}`) : day;
  }

  const parts = [...written.matchAll(PART)];
  const zone = written.slice(parts.reduce((length, [part]) => length + part.length, 0));
  if (parts.length === 0 || /^[^a-z]|\d:/i.test(zone)) reject(`cannot be read from ${quote(zone)} on`);
  const hours: Hours = { text: "", ranges: [] };
  let days = EVERY_DAY;
  let awaitsTimes = false;
  const open = (startMs: number, endMs: number): void => {
    for (const day of new Set(days)) hours.ranges.push([day * DAY_MS + startMs, day * DAY_MS + endMs]);
  };
  for (const [, firstDay, lastDay, from = "", until = ""] of parts) {
    if (hours.text) hours.text += awaitsTimes ? (firstDay ? "," : " ") : ", ";
    if (firstDay) {
      const [first, last] = [dayOf(firstDay), dayOf(lastDay ?? firstDay)];
      const named = EVERY_DAY.slice(0, ((last - first + 7) % 7) + 1).map((later) => (first + later) % 7);
      days = awaitsTimes ? [...days, ...named] : named;
      hours.text += [...new Set([first, last])].map((day) => DAYS[day]?.slice(0, 3)).join("-");
    } else {
      const [start, end] = [readTime(from), readTime(until)];
      if (!(start < DAY_MS && end >= 0))
        reject(`has ${quote(`${from}-${until}`)}, which is not two times of day`);
      if (start === end) reject("has a range that ends as it starts; a whole day is 00:00-24:00");
      open(start, end < start ? end + DAY_MS : end);
      hours.text += `${timeText(start)}-${timeText(end)}`;
    }
    awaitsTimes = firstDay !== undefined;
  }
  if (awaitsTimes && hours.ranges.length > 0 && /^\d/.test(hours.text)) reject("has days after their times");
  if (awaitsTimes) open(0, DAY_MS);
  if (zone === "") return hours;
  const timezone = parseTimezone(zone, fieldName, "after its times");
  return { ...hours, timezone, text: `${hours.text} ${timezone}` };
}
