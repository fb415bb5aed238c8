import { awaitsOnlyErasure } from "../model/erasure.ts";
import { attentionAt, type TriggerRecord } from "../model/trigger.ts";
import { SECOND_MS, startOfSecond } from "../rules/durations.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import type { WakeUp } from "./message.ts";
import { enqueue, isBeyondQueue } from "./queue.ts";
import { createSchedules } from "./scheduler.ts";
import { isLeftToSpan, spanWakeUp } from "./spans.ts";

/** By function instance, the spans that it knows to have a wake-up. They spare most calls a call to AWS. */
const knownSpans = new WeakMap<Services, Set<number>>();

/** Over two months of minutes. */
const MOST_KNOWN_SPANS = 100_000;

export function forgetSpans(services: Services): void {
  knownSpans.delete(services);
}

function toQueue(services: Services, wakeUps: WakeUp[]): Promise<void> {
  return enqueue(services, services.settings("wakeUpQueueUrl"), wakeUps);
}

async function wakeSpans(services: Services, dueTimes: number[], now: number): Promise<void> {
  const known = knownSpans.get(services) ?? new Set();
  knownSpans.set(services, known);
  if (known.size > MOST_KNOWN_SPANS) known.clear();
  const starts = new Set(dueTimes.map((at) => spanWakeUp(at).start));
  const spans = [...starts].filter((start) => !known.has(start)).map(spanWakeUp);
  const near = spans.filter((span) => !isBeyondQueue(span, now));
  const far = spans.filter((span) => isBeyondQueue(span, now));
  const [scheduled] = await allFinished([createSchedules(services, far), toQueue(services, near)]);
  for (const { start } of [...scheduled, ...near]) known.add(start);
}

/** Triggers that are some minutes ahead only make sure that their span is woken. All else goes on the queue. */
export async function sendWakeUps(services: Services, wakeUps: WakeUp[]): Promise<void> {
  const now = services.clock.now();
  const isShared = (wakeUp: WakeUp): boolean =>
    wakeUp.kind === "triggers" && !wakeUp.via && isLeftToSpan(wakeUp.at, now);
  const own = wakeUps.filter((wakeUp) => !isShared(wakeUp));
  const sharedTimes = wakeUps.filter(isShared).map(({ at }) => at);
  await allFinished([toQueue(services, own), wakeSpans(services, sharedTimes, now)]);
}

/** For what is already stored and indexed: a failure is not the caller's, and the sweeper makes up for it. */
export async function wake(services: Services, wakeUps: WakeUp[]): Promise<void> {
  await sendWakeUps(services, wakeUps).catch((error) =>
    services.log.error("Wake-up not sent; the sweeper will send it", errorFields(error)),
  );
}

/** Each has the time under which its trigger stands in the due index, where a catch-up would look for it. */
export function wakeUpsOf(triggers: TriggerRecord[]): WakeUp[] {
  return triggers.flatMap((trigger): WakeUp | [] => {
    const at = attentionAt(trigger);
    const { projectId, id, updatedAt } = trigger;
    if (at === undefined) return [];
    if (awaitsOnlyErasure(trigger)) return { kind: "cleanup", at: startOfSecond(at) + SECOND_MS };
    return { kind: "triggers", projectId, at: Math.max(at, updatedAt), ids: [id] };
  });
}

export function wakeTriggers(services: Services, triggers: TriggerRecord[]): Promise<void> {
  return wake(services, wakeUpsOf(triggers));
}

/**
 * A span wakes every trigger in it, so its executors leave out those that have a wake-up of their own, and the
 * instances that their recurring triggers are about to send.
 */
export function reliesOnSpan(trigger: TriggerRecord): boolean {
  const at = attentionAt(trigger);
  if (at === undefined || (trigger.kind === "instance" && at === trigger.run?.at)) return false;
  return isLeftToSpan(at, trigger.updatedAt);
}
