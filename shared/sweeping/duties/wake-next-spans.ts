import { SPAN_MS, SPAN_READ_AHEAD_MS } from "../../rules/timings/wake-ups.ts";
import { readDue } from "../../store/due-index.ts";
import { spanWakeUp } from "../../wake-ups/spans.ts";
import { sendWakeUps } from "../../wake-ups/wake.ts";
import type { Duty } from "./duty.ts";

/** Wakes the next two spans if they have work, in case their schedules were refused or lost. */
export const wakeNextSpans: Duty = async ({ services, now }) => {
  const since = spanWakeUp(now + SPAN_READ_AHEAD_MS + SPAN_MS / 2).start;
  const pass = { section: "triggers", since, through: since + 2 * SPAN_MS - 1, entriesPerShard: 1 } as const;
  const [earliest] = (await readDue(services, pass)).entries;
  // An entry in the first span can hide those of the second.
  if (earliest) await sendWakeUps(services, [spanWakeUp(earliest.dueAt), spanWakeUp(since + SPAN_MS)]);
};
