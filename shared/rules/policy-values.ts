import * as v from "valibot";
import { quote, refuse, refuseField } from "./refusal.ts";
import { isTagOrPattern, TAG_FORMAT } from "./tags.ts";
import { MAX_WINDOW_MS, MAX_WINDOWS, throughputWindow, WINDOW_NAME } from "./throughput.ts";

// v.record alone would take an array, and drop these keys without a word, leaving the tag unlimited.
const DROPPED_KEYS = ["__proto__", "prototype", "constructor"];

export const ThroughputSchema: v.GenericSchema<Record<string, number>> = v.pipe(
  v.custom<Record<string, number>>(
    (input) => !Array.isArray(input) && !DROPPED_KEYS.some((key) => Object.hasOwn(Object(input), key)),
    'must map windows to rates, as in {"1s": 5}',
  ),
  v.record(
    v.pipe(v.string(), v.metadata({ pattern: WINDOW_NAME.source })),
    v.pipe(v.number(), v.metadata({ minimum: 0 })),
  ),
  v.metadata({ maxProperties: MAX_WINDOWS }),
);

export function checkPolicyTag(tag: string, name: string): void {
  if (tag === "") refuseField(name, "is required");
  if (!isTagOrPattern(tag)) {
    refuseField(name, `must be ${TAG_FORMAT}, and may end in * to match a prefix`);
  }
}

export function checkThroughput(throughput: Record<string, number>, name: string): void {
  const windows = Object.entries(throughput);
  if (windows.length > MAX_WINDOWS) refuseField(name, `can have at most ${MAX_WINDOWS} windows`);
  for (const [window, rate] of windows) {
    if (!WINDOW_NAME.test(window)) {
      refuseField(
        name,
        `window ${quote(window)} must be a whole number ≥ 1 and a unit s, m, h or d, such as 10s`,
      );
    }
    checkAtLeast(0, name, rate, `${name} rate for ${quote(window)}`);
    if (throughputWindow(window, rate).lengthMs > MAX_WINDOW_MS) {
      const stretched = rate > 0 && rate < 1 ? ` after stretching for the rate ${rate}` : "";
      refuseField(name, `window ${quote(window)} must be ≤ 30 days${stretched}`);
    }
  }
}

export function checkAtLeast(min: number, name: string, value: number, subject = name): void {
  if (value < min) refuse(`${subject} must be ≥ ${min}`, name);
  // JSON.parse reads 1e999 as Infinity, which would be stored as null.
  if (!Number.isFinite(value)) refuse(`${subject} must be a finite number`, name);
}
