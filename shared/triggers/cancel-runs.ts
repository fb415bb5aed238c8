import { cancelled } from "../model/transitions.ts";
import { type DeliveryRecord, isCancellable, type TriggerRecord } from "../model/trigger.ts";
import { LEAVES_WITHIN_MS } from "../rules/timings/attempts.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { readInstances } from "../store/trigger-lists.ts";
import { saveTrigger, type TriggerName } from "../store/triggers.ts";
import { retryWithTrigger } from "./find.ts";
import { removeOutdated } from "./remove-outdated.ts";

const CANCELS_AT_ONCE = 32;

/**
 * An attempt is claimed a moment before its time, and its executor does not read the trigger again. So a call that
 * stops a trigger answers only once such a request has left. It gives the trigger as it was before.
 */
export async function awaitClaimedRequest({ clock }: Services, trigger: TriggerRecord): Promise<void> {
  if (trigger.kind !== "recurring" && trigger.lease && trigger.execution)
    await sleepUntil(clock, trigger.execution.startedAt + LEAVES_WITHIN_MS);
}

/** For a cancellable trigger that sends. Throws `LostRace`. */
export async function cancelDelivery(services: Services, trigger: DeliveryRecord): Promise<DeliveryRecord> {
  const saved = await saveTrigger(services, cancelled(trigger, services.clock.now()));
  if (trigger.lease) await awaitClaimedRequest(services, trigger);
  else await removeOutdated(services, trigger, saved);
  return saved;
}

/** Cancels those that are unfinished. A skipped one stays, as the record of a run that was not made. */
export async function cancelRuns(
  services: Services,
  instances: (TriggerRecord | undefined)[],
): Promise<void> {
  const isUnfinished = (trigger: TriggerRecord | undefined): trigger is DeliveryRecord =>
    trigger?.kind === "instance" &&
    isCancellable(trigger) &&
    trigger.status !== "skipped" &&
    !trigger.run?.isDetached;
  await mapConcurrently(instances.filter(isUnfinished), CANCELS_AT_ONCE, (known) =>
    retryWithTrigger(services, known, async (instance) => {
      if (isUnfinished(instance)) await cancelDelivery(services, instance);
    }),
  );
}

/** Cancels one page of them. Returns where the next page starts, if there is one. */
export async function cancelListedRuns(
  services: Services,
  recurring: TriggerName,
  after?: string,
): Promise<string | undefined> {
  const { triggers, resumeAfter } = await readInstances(services, recurring, after);
  await cancelRuns(services, triggers);
  return resumeAfter;
}
