import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./durations.ts";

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
function longestIn(
  header: string | undefined,
  waitMsOf: (value: string) => number,
  most = LONGEST_WAIT_MS,
): number | undefined {
  const values = header?.split(BETWEEN_REPEATS) ?? [];
  const waits = values.map((value) => waitMsOf(value.trim())).filter((waitMs) => !Number.isNaN(waitMs));
  return waits.length > 0 ? Math.min(Math.ceil(Math.max(...waits)), most) : undefined;
}

function numberIn(value: string): number {
  return NUMBER.test(value) ? Number(value) : Number.NaN;
}

const UNIT_MS = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };
const AMOUNT = /(\d+(?:\.\d+)?)(ns|us|µs|ms|s|m|h|d)/gy;

/** A duration as Go writes it, such as `6m5s`. NaN for any other text. */
export function unitsMs(text: string): number {
  const parts = [...text.matchAll(AMOUNT)];
  if (text === "" || parts.map(([part]) => part).join("") !== text) return Number.NaN;
  return parts.reduce(
    (ms, [, amount, unit]) => ms + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS],
    0,
  );
}

function untilDate(value: string, now: number): number {
  const date = DATE_WITHOUT_ZONE.test(value) ? `${value} GMT` : DATE_IN_GMT.exec(value)?.[0];
  return Date.parse(date ?? "") - now;
}

/** Seconds to wait, or a Unix time in seconds or milliseconds. */
function untilReset(value: string, now: number): number {
  const number = numberIn(value);
  if (number >= LEAST_UNIX_SECONDS * SECOND_MS) return number - now;
  return number * SECOND_MS - (number >= LEAST_UNIX_SECONDS ? now : 0);
}

export function askedWaitMs(headers: Record<string, string>, now: number): number | undefined {
  const secondsOrDate = (value: string): number =>
    NUMBER.test(value) ? Math.ceil(Number(value)) * SECOND_MS : untilDate(value, now);
  return longestIn(headers["retry-after-ms"], numberIn) ?? longestIn(headers["retry-after"], secondsOrDate);
}

/** Until a rate limit resets. */
export function resetWaitMs(headers: Record<string, string>, now: number): number | undefined {
  const waitMsOf = (value: string): number => untilReset(value, now);
  return longestIn(headers["x-ratelimit-reset"], waitMsOf) ?? longestIn(headers["ratelimit-reset"], waitMsOf);
}

const EXACT_HEADERS = [
  "retry-after",
  "x-ratelimit-reset",
  "x-ratelimit-reset-requests",
  "x-ratelimit-reset-tokens",
];

/** By the first of these headers that can be read, in any spelling. Undefined too if that asks for over a day. */
export function exactlyAskedMs(headers: Record<string, string>, now: number): number | undefined {
  const waitMsOf = (value: string): number =>
    [untilReset(value, now), unitsMs(value), untilDate(value, now)].find((ms) => !Number.isNaN(ms)) ??
    Number.NaN;
  const [waitMs] = EXACT_HEADERS.flatMap((name) => longestIn(headers[name], waitMsOf, Infinity) ?? []);
  return waitMs !== undefined && waitMs <= LONGEST_WAIT_MS ? Math.max(0, waitMs) : undefined;
}
