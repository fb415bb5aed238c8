import {
  type DeliveryRecord,
  isUnfinished,
  type RecurringRecord,
  type TriggerRecord,
} from "../model/trigger.ts";
import { ApiError } from "../runtime/errors.ts";
import { isId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { retryRaces } from "../store/races.ts";
import { readTrigger, readTriggers } from "../store/triggers.ts";

export async function requireTrigger(
  services: Services,
  projectId: string,
  id: string,
  /** A trigger without this tag is as good as unknown. */
  tag?: string,
): Promise<TriggerRecord> {
  const trigger = isId(id) ? await readTrigger(services, { projectId, id }) : undefined;
  const isHidden = tag !== undefined && !trigger?.definition.tags.includes(tag);
  if (!trigger || trigger.isErased || isHidden) throw new ApiError("NotFound", "Trigger not found");
  return trigger;
}

/** Repeats a step until it wins: first on the trigger at hand, then on what is stored by then. */
export function retryWithTrigger<T>(
  services: Services,
  known: TriggerRecord,
  step: (trigger: TriggerRecord | undefined) => Promise<T>,
): Promise<T> {
  return retryRaces(services, async (isRepeat) =>
    step(isRepeat ? await readTrigger(services, known) : known),
  );
}

/** Undefined for any trigger but an instance, and once retention has removed the recurring trigger. */
export async function readRecurringOf(
  services: Services,
  { projectId, run }: DeliveryRecord,
): Promise<RecurringRecord | undefined> {
  const trigger = run && (await readTrigger(services, { projectId, id: run.recurringId }));
  return trigger?.kind === "recurring" ? trigger : undefined;
}

/** Of those that it names, apart from the pending one. */
export async function readUnfinishedRuns(
  services: Services,
  { projectId, recentRuns = [] }: RecurringRecord,
): Promise<DeliveryRecord[]> {
  return (await readTriggers(services, projectId, recentRuns)).filter(isUnfinished);
}
