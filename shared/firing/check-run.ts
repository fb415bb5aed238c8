import { ended } from "../model/transitions.ts";
import type { DeliveryRecord, PendingRecord, TriggerRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { readErased } from "../store/erasures.ts";
import { persevere, TO_THE_END_MS } from "../store/races.ts";
import { persevereWith, saveTrigger } from "../store/triggers.ts";
import { readRecurringOf } from "../triggers/find.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";

async function isCronCancelled(services: Services, instance: DeliveryRecord): Promise<boolean> {
  const trigger = await readRecurringOf(services, instance);
  if (trigger) return trigger.cancelledAt !== undefined;
  return (await readErased(services, instance.projectId, [instance.run?.recurringId ?? ""])).size > 0;
}

/**
 * Takes back the claim of an instance whose recurring trigger was cancelled, and says so. A cancel finds instances
 * through an index, which may miss one. The claim is stored before this read, so a cancel that the read does not see
 * came when the attempt was already running.
 */
export async function dropIfCronCancelled(
  services: Services,
  running: DeliveryRecord,
  before: PendingRecord,
): Promise<boolean> {
  if (!running.run || running.run.isDetached) return false;
  if (!(await persevere(services, () => isCronCancelled(services, running), TO_THE_END_MS))) return false;
  const takeBack = async (trigger: TriggerRecord | undefined): Promise<void> => {
    if (trigger?.status !== "running" || trigger.execution?.id !== running.execution?.id) return;
    const cancelled = ended({ ...trigger, execution: before.execution }, "cancelled", services.clock.now());
    await wakeTriggers(services, [await saveTrigger(services, cancelled)]);
  };
  await persevereWith(services, running, takeBack, TO_THE_END_MS);
  return true;
}
