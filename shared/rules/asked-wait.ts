import { DAY_MS, SECOND_MS } from "./durations.ts";

/** The headers with which a target says when to come back. Each gives undefined if it is absent or unreadable. */

const LONGEST_WAIT_MS = DAY_MS;
/** September 2001. No target means a wait of that many seconds. */
const LEAST_UNIX_SECONDS = 1e9;

const NUMBER = /^\d+(\.\d+)?$/;
// Date.parse finds a date in nearly any text ("soon 1"), so the three HTTP forms are matched first.
const DATE_IN_GMT = /^[a-z]{3,9}, \d\d?[ -][a-z]{3}[ -](\d\d){1,2} \d\d:\d\d:\d\d (GMT|UTC|\+0000)$/i;
const DATE_WITHOUT_ZONE = /^[a-z]{3} [a-z]{3} [ \d]?\d \d\d:\d\d:\d\d \d{4}$/i;
/** Repeats of a header are joined by commas. The comma after a date's weekday is not one of those. */
const BETWEEN_REPEATS = /,(?<!\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},)/i;

/** A proxy and the server behind it may each send the header. */
function longestIn(header: string | undefined, waitMsOf: (value: string) => number): number | undefined {
  const values = header?.split(BETWEEN_REPEATS) ?? [];
  const waits = values.map((value) => waitMsOf(value.trim())).filter((waitMs) => !Number.isNaN(waitMs));
  return waits.length > 0 ? Math.min(Math.ceil(Math.max(...waits)), LONGEST_WAIT_MS) : undefined;
}

function numberIn(value: string): number {
  return NUMBER.test(value) ? Number(value) : Number.NaN;
}

export function askedWaitMs(headers: Record<string, string>, now: number): number | undefined {
  const secondsOrDate = (value: string): number => {
    if (NUMBER.test(value)) return Math.ceil(Number(value)) * SECOND_MS;
    const date = DATE_WITHOUT_ZONE.test(value) ? `${value} GMT` : DATE_IN_GMT.exec(value)?.[0];
    return Date.parse(date ?? "") - now;
  };
  return longestIn(headers["retry-after-ms"], numberIn) ?? longestIn(headers["retry-after"], secondsOrDate);
}

/** Until a rate limit resets: seconds to wait, or a Unix time in seconds or milliseconds. */
export function resetWaitMs(headers: Record<string, string>, now: number): number | undefined {
  const untilReset = (value: string): number => {
    const number = numberIn(value);
    if (number >= LEAST_UNIX_SECONDS * SECOND_MS) return number - now;
    return number * SECOND_MS - (number >= LEAST_UNIX_SECONDS ? now : 0);
  };
  return (
    longestIn(headers["x-ratelimit-reset"], untilReset) ?? longestIn(headers["ratelimit-reset"], untilReset)
  );
}
