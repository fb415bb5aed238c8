import { startOfSecond } from "../rules/durations.ts";
import { LEAD_MS, SPAN_MS, SPAN_READ_AHEAD_MS } from "../rules/timings/wake-ups.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { groupBy } from "../runtime/collections.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { dueTriggers } from "../store/due-index.ts";
import { takeSpan } from "../store/spans.ts";
import { FoundTriggers } from "../wake-ups/bursts.ts";
import { merge, type WakeUp, type WakeUpOf } from "../wake-ups/message.ts";
import { leadMsOf } from "../wake-ups/queue.ts";
import { sendWakeUps } from "../wake-ups/wake.ts";

/** For a timer that is late, and for building the messages. */
const SPARE_MS = 50;

async function readBySecond(services: Services, start: number): Promise<Map<number, FoundTriggers>> {
  const seconds = new Map<number, FoundTriggers>();
  for await (const triggers of dueTriggers(services, { since: start, through: start + SPAN_MS - 1 })) {
    for (const trigger of triggers) {
      const found = seconds.get(startOfSecond(trigger.at)) ?? new FoundTriggers(services);
      seconds.set(startOfSecond(trigger.at), found);
      found.add(trigger);
    }
  }
  return seconds;
}

/** Delays are whole seconds, so the moment of sending sets how long the executors sleep, which is most of their cost. */
async function sendForLead(services: Services, wakeUps: WakeUp[], leadMs: number): Promise<void> {
  const aheadMs = leadMs + SPARE_MS;
  await sleepUntil(services.clock, Math.ceil((services.clock.now() + aheadMs) / 1000) * 1000 - aheadMs);
  await sendWakeUps(services, wakeUps);
}

/** Reads a span of the due index and sends its wake-ups, packed by second. If this dies, the sweeper sends them, late. */
export async function wakeSpan(services: Services, { start }: WakeUpOf<"span">): Promise<void> {
  const { clock } = services;
  // Where the table takes no write, reading the span twice is better than not at all.
  if (!(await takeSpan(services, start).catch(() => true))) return;
  const seconds = await readBySecond(services, start);
  const wakeUps = [...seconds.values()].flatMap((found) => found.takeWakeUps("span"));
  if (clock.now() > start - SPAN_READ_AHEAD_MS / 2) return sendWakeUps(services, wakeUps);
  const isWarm = (wakeUp: WakeUp): boolean =>
    leadMsOf(wakeUp) === LEAD_MS.warm && wakeUp.at % 1000 === 0 && seconds.has(wakeUp.at - 1000);
  const byLead = groupBy(merge(wakeUps), (wakeUp) => (isWarm(wakeUp) ? LEAD_MS.warm : LEAD_MS.usual));
  await allFinished([...byLead].map(([leadMs, chosen]) => sendForLead(services, chosen, leadMs)));
}
