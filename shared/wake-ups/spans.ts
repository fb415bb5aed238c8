import { INDEX_LAG_MS, SPAN_MS, SPAN_READ_AHEAD_MS } from "../rules/timings/wake-ups.ts";
import type { WakeUpOf } from "./message.ts";

export function spanWakeUp(dueAt: number): WakeUpOf<"span"> {
  const start = Math.floor(dueAt / SPAN_MS) * SPAN_MS;
  return { kind: "span", at: start - SPAN_READ_AHEAD_MS, start };
}

export function isLeftToSpan(dueAt: number, storedAt: number): boolean {
  return storedAt + INDEX_LAG_MS.forSpan <= spanWakeUp(dueAt).at;
}
