import { resumed, ticked } from "../model/recurrence.ts";
import type { RecurringRecord } from "../model/trigger.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../rules/policy-resolution.ts";
import { EARLIEST_WAKE_UP_MS, NEAR_MS } from "../rules/timings/wake-ups.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { newId } from "../runtime/ids.ts";
import { persevereWith, saveTrigger } from "../store/triggers.ts";
import { readUnfinishedRuns } from "../triggers/find.ts";
import { syncInstance } from "../triggers/sync-instance.ts";
import { attend } from "./attend-triggers.ts";
import type { Invocation } from "./invocation.ts";

type Tick = { outcome: "ticked" | "changed"; trigger: RecurringRecord } | { outcome: "overtaken" };

/** Names the next instance by compare-and-set, so of all the executors that try, one goes on. */
function tick(invocation: Invocation, known: RecurringRecord): Promise<Tick> {
  const { services } = invocation;
  const nextId = newId(services.clock.now(), services.random);
  return persevereWith(services, known, async (trigger): Promise<Tick> => {
    if (trigger?.kind !== "recurring") return { outcome: "overtaken" };
    if (trigger.pending.id === nextId) return { outcome: "ticked", trigger };
    if (trigger.pending.id !== known.pending.id) return { outcome: "overtaken" };
    if (trigger.version !== known.version) return { outcome: "changed", trigger };
    const recentRuns = trigger.overlap
      ? (await readUnfinishedRuns(services, trigger)).map(({ id }) => id)
      : trigger.recentRuns;
    const next = ticked({ ...trigger, recentRuns }, nextId, services.clock.now());
    return { outcome: "ticked", trigger: await saveTrigger(services, next) };
  });
}

async function endPause(invocation: Invocation, known: RecurringRecord): Promise<void> {
  const { services } = invocation;
  const until = known.pause?.until ?? Infinity;
  if (until > services.clock.now() + NEAR_MS) return;
  await sleepUntil(services.clock, until);
  // A run at the very end of the pause is made.
  const next = { id: newId(until, services.random), after: until - 1 };
  const active = await persevereWith(services, known, async (trigger) => {
    if (trigger?.kind !== "recurring") return undefined;
    if (trigger.pending.id === next.id) return trigger;
    if (trigger.pause?.until !== until || trigger.followUps) return undefined;
    return saveTrigger(services, resumed(trigger, next, services.clock.now()));
  });
  if (!active) return;
  if (active.pending.at > services.clock.now() + EARLIEST_WAKE_UP_MS) invocation.wake(active);
  await tendRecurring(invocation, active);
}

/** Sends the pending instance and ticks when it is due, for as long as the next run is near. */
export async function tendRecurring(invocation: Invocation, first: RecurringRecord): Promise<void> {
  const { services } = invocation;
  let known = first;
  let attended: string | undefined;
  let isHandedOn = false;
  for (;;) {
    const found = await persevereWith(services, known, async (current) =>
      current?.kind === "recurring" ? syncInstance(services, current) : undefined,
    );
    if (!found) return;
    const { trigger, instance } = found;
    // Whoever pauses or cancels it sends the wake-up for what comes next, unless that call broke off.
    if (known.followUps) return invocation.wake(trigger);
    if (trigger.pause) return endPause(invocation, trigger);
    if (isHandedOn) return;
    if (instance && `${instance.id} ${instance.turn}` !== attended) attend(invocation, [instance]);
    attended = instance && `${instance.id} ${instance.turn}`;
    if (trigger.status !== "active" || trigger.pending.at > services.clock.now() + NEAR_MS) return;

    await sleepUntil(services.clock, trigger.pending.at);
    const result = await tick(invocation, trigger);
    if (result.outcome === "overtaken") return;
    known = result.trigger;
    const isFar = known.pending.at > services.clock.now() + EARLIEST_WAKE_UP_MS;
    const isSpent =
      invocation.spareCapacity <= 0 || invocation.laneFor(DEFAULT_TIMEOUT_SECONDS) !== undefined;
    isHandedOn = result.outcome === "ticked" && (isFar || isSpent);
    if (isHandedOn) invocation.wake(known);
  }
}
