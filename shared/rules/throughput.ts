import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./durations.ts";

export const MAX_WINDOWS = 8;
export const MAX_WINDOW_MS = 30 * DAY_MS;

/** At most `limit` starts in any `lengthMs`. */
export interface ThroughputWindow {
  /** As the policy wrote it, such as `1s`. */
  name: string;
  lengthMs: number;
  limit: number;
}

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };
export const WINDOW_NAME = /^[1-9]\d*[smhd]$/;

// Binary fractions make 21000 / 0.7 a hair over 30000, which must not round up.
const ROUNDING_ERROR_MS = 1e-5;

/** A rate of 1 or more allows its whole part; a smaller one stretches the window until it allows one. */
export function throughputWindow(name: string, rate: number): ThroughputWindow {
  const lengthMs = Number(name.slice(0, -1)) * (UNIT_MS[name.slice(-1)] ?? Number.NaN);
  if (rate > 0 && rate < 1)
    return { name, lengthMs: Math.ceil(lengthMs / rate - ROUNDING_ERROR_MS), limit: 1 };
  return { name, lengthMs, limit: Math.floor(rate) };
}
