import { DAY_MS } from "./durations.ts";
import { type Hours, parseHours } from "./hours-syntax.ts";
import { type PolicyIndex, policyOf } from "./policy-resolution.ts";
import { refuseField } from "./refusal.ts";
import { CLOCK_CHANGE_REACH_MS, clockChangeNear, toWallTime } from "./time-zones.ts";
import { SEEN_WITHIN_MS } from "./timings/gates.ts";

const WEEK_MS = 7 * DAY_MS;
const A_MONDAY = Date.UTC(1969, 11, 29);

/** Hours in two zones may meet only in the weeks between their clock changes. */
const SEARCHED_MS = 371 * DAY_MS;

const MOST_REMEMBERED = 1000;

/** What of a trigger decides its hours. */
export interface HoursSubject {
  hours?: string;
  tags: string[];
  timezone?: string;
}

/** All the hours that apply to a trigger, each in its zone. Every one must be open. */
export type Timetable = Hours[];

const parsed = new Map<string, Hours>();

function hoursIn(text: string): Hours {
  if (parsed.size > MOST_REMEMBERED) parsed.clear();
  const hours = parsed.get(text) ?? parseHours(text, "hours");
  parsed.set(text, hours);
  return hours;
}

export function timetableOf(
  policies: PolicyIndex | undefined,
  { hours, tags, timezone }: HoursSubject,
): Timetable {
  const texts = policies?.hasHours ? [hours, ...tags.map((tag) => policyOf(policies, tag)?.hours)] : [hours];
  return texts.flatMap((text) => (text ? { timezone, ...hoursIn(text) } : []));
}

/** `time` if they are open then. Otherwise a later time, before which they stay closed. */
function closedUntil({ ranges, timezone }: Hours, time: number): number {
  const sinceMonday = toWallTime(time, timezone) - A_MONDAY;
  const waits = ranges.map(([start, end]) => {
    const sinceStart = (sinceMonday + WEEK_MS - start) % WEEK_MS;
    return sinceStart < end - start ? 0 : WEEK_MS - sinceStart;
  });
  const waitMs = Math.min(...waits, CLOCK_CHANGE_REACH_MS - DAY_MS);
  if (waitMs === 0) return time;
  // The clocks may jump into the hours, or past them.
  const { at, offsetBeforeMs, offsetAfterMs } = clockChangeNear(time, timezone);
  return offsetBeforeMs !== offsetAfterMs && at > time ? Math.min(at, time + waitMs) : time + waitMs;
}

function allClosedUntil(timetable: Timetable, time: number): number {
  return Math.max(time, ...timetable.map((hours) => closedUntil(hours, time)));
}

/** A request that leaves just before closing could arrive after it. */
export function mayStartAt(timetable: Timetable, time: number): boolean {
  return (
    timetable.length === 0 ||
    [time, time + SEEN_WITHIN_MS].every((at) => allClosedUntil(timetable, at) === at)
  );
}

/** The latest search for each timetable. A batch asks the same for each of its triggers. */
const searches = new Map<string, { from: number; opensAt: number }>();

/** The first time from `from` on at which an attempt may start, or Infinity. */
export function openingOf(timetable: Timetable, from: number): number {
  if (mayStartAt(timetable, from)) return from;
  const name = timetable.map(({ text, timezone }) => `${text} ${timezone}`).join();
  const known = searches.get(name);
  if (known && from >= known.from && from < Math.min(known.opensAt, known.from + WEEK_MS))
    return known.opensAt;

  let at = allClosedUntil(timetable, from) === from ? from + SEEN_WITHIN_MS : from;
  for (
    let next = allClosedUntil(timetable, at);
    next !== at && at < from + SEARCHED_MS;
    next = allClosedUntil(timetable, at)
  )
    at = next;
  const opensAt = at < from + SEARCHED_MS ? at : Infinity;
  if (searches.size > MOST_REMEMBERED) searches.clear();
  searches.set(name, { from, opensAt });
  return opensAt;
}

export function refuseNeverOpen(timetable: Timetable, now: number, fieldName: string): void {
  if (timetable.length < 2 || openingOf(timetable, now) < Infinity) return;
  const all = timetable.map(({ text }) => `"${text}"`).join(" and ");
  refuseField(fieldName, `would never let it be sent: the hours ${all} are never open at once`);
}
