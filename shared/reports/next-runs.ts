import { counted, namingNext } from "../model/recurrence.ts";
import { isPending, type RecurringRecord, type TriggerRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { readTriggers } from "../store/triggers.ts";

/** False once the pending instance has by itself been run early, moved or cancelled. */
export function awaitsRunOf({ pending }: RecurringRecord, instance: TriggerRecord): boolean {
  return (
    instance.id === pending.id &&
    isPending(instance) &&
    !instance.execution &&
    instance.scheduledAt === pending.at
  );
}

/** For showing only: a recurring trigger whose pending run will not be made at its time names the run after it, or has ended. */
export async function withTrueNextRuns(
  services: Services,
  projectId: string,
  triggers: TriggerRecord[],
): Promise<TriggerRecord[]> {
  const now = services.clock.now();
  const isAhead = (trigger: TriggerRecord): trigger is RecurringRecord =>
    trigger.kind === "recurring" && trigger.status === "active" && trigger.pending.at > now;
  const instances = await readTriggers(
    services,
    projectId,
    triggers.filter(isAhead).map(({ pending }) => pending.id),
  );
  return triggers.map((trigger) => {
    if (!isAhead(trigger)) return trigger;
    const { id, at } = trigger.pending;
    const instance = instances.find((each) => each?.id === id);
    if (!instance || awaitsRunOf(trigger, instance)) return trigger;
    const { pending, status, runCount } = namingNext(counted(trigger), { id, after: at }, now);
    return { ...trigger, pending, status, runCount };
  });
}
