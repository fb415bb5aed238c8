import { SECOND_MS } from "./durations.ts";
import { refuseField } from "./refusal.ts";
import { evaluateTime, namesWholeDay, parseTimeExpression } from "./time-expression.ts";
import { resolveTime } from "./timing.ts";

/** Both ends are included. */
export interface Period {
  since?: number;
  until?: number;
}

/** A scheduled time drops its milliseconds. A bound keeps them, or `since` would reach back too far. */
export function resolveBound(text: string, fieldName: string, now: number, timezone?: string): number {
  const fraction = /(?::\d\d|t\d{6})[.,](\d{1,3})/i.exec(text)?.[1] ?? "";
  const milliseconds = /^now/i.test(text) ? now % SECOND_MS : Number(fraction.padEnd(3, "0"));
  return resolveTime(text, timezone, now, fieldName) + milliseconds;
}

/** A date alone includes that whole day. */
function endOfDay(until: string, now: number, timezone?: string): number | undefined {
  if (!namesWholeDay(until)) return undefined;
  return evaluateTime(parseTimeExpression(`${until} | add 1d`, "until"), timezone, now);
}

export function resolvePeriod(
  { since, until }: { since?: string; until?: string },
  now: number,
  timezone?: string,
  [sinceName, untilName] = ["since", "until"],
): Period {
  const period: Period = {};
  if (since !== undefined) period.since = resolveBound(since, sinceName, now, timezone);
  if (until !== undefined) {
    const bound = resolveBound(until, untilName, now, timezone);
    period.until = (endOfDay(until, now, timezone) ?? bound + 1) - 1;
  }
  if ((period.since ?? -Infinity) > (period.until ?? Infinity))
    refuseField(sinceName, `must not be later than ${untilName}`);
  return period;
}

export function resolvePauseEnd(until: string, now: number): number {
  const time = resolveTime(until, undefined, now, "until");
  const end = endOfDay(until, now) ?? time;
  if (end <= now) refuseField("until", "must be in the future");
  return end;
}
