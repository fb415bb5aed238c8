import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../durations.ts";
import { quote, refuseField } from "../refusal.ts";
import { MAX_YEARS_AHEAD } from "../time-expression.ts";
import type { ScheduleKind } from "./schedule.ts";

const UNITS = Object.entries({ second: SECOND_MS, minute: MINUTE_MS, hour: HOUR_MS, day: DAY_MS });

function parseRate(text: string, fieldName: string): { expression: string; intervalMs: number } {
  const [, digits, word = "?"] = /^(\d+) ?([a-z]+?)s?$/.exec(text.toLowerCase()) ?? [];
  const [unit, unitMs = 0] = UNITS.find(([name]) => name.startsWith(word)) ?? [];
  const amount = Number(digits);
  // `500ms` would otherwise be read as minutes.
  if (!(amount * unitMs > 0) || /\d ?ms$/i.test(text)) {
    refuseField(
      fieldName,
      `has an invalid rate ${quote(text)}. Write a whole number from 1 and seconds, minutes, hours or days, as in rate(90 minutes)`,
    );
  }
  if (amount * unitMs > MAX_YEARS_AHEAD * 366 * DAY_MS)
    refuseField(fieldName, `has a rate of over ${MAX_YEARS_AHEAD} years`);
  return { expression: `${amount} ${unit}${amount === 1 ? "" : "s"}`, intervalMs: amount * unitMs };
}

/** Counts elapsed time, so a day is always 24 hours. */
export const rate: ScheduleKind = {
  normalise: (text, fieldName) => ({ expression: parseRate(text, fieldName).expression }),
  open(expression, { startsAt: start }, fieldName) {
    const { intervalMs } = parseRate(expression, fieldName);
    return {
      start,
      nextAfter: (after) => start + Math.max(0, Math.floor((after - start) / intervalMs) + 1) * intervalMs,
    };
  },
};
