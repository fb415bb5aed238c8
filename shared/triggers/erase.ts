import { blanked, blankFor } from "../model/erasure.ts";
import { attemptsOf, type RecurringRecord, type TriggerRecord } from "../model/trigger.ts";
import { CLAIMED_RUNS_LEAVE_MS } from "../rules/timings/attempts.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { deleteCallbacks, deleteExecutions } from "../store/erasures.ts";
import { inSpareCapacity } from "../store/pacing.ts";
import { retryRaces } from "../store/races.ts";
import { readInstances } from "../store/trigger-lists.ts";
import { readTrigger, readTriggers, saveTrigger, type TriggerName } from "../store/triggers.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { awaitClaimedRequest } from "./cancel-runs.ts";
import { type ChangeCount, changeByFilter, type FilterCall } from "./change-by-filter.ts";
import { requireTrigger, retryWithTrigger } from "./find.ts";
import { removeOutdated } from "./remove-outdated.ts";

/** Blanks the trigger, and removes what the API would still show or an executor send. Throws `LostRace`. */
async function blankOut(services: Services, trigger: TriggerRecord): Promise<TriggerRecord> {
  const blank = await saveTrigger(services, blanked(trigger, services.clock.now()));

  await allFinished([
    removeOutdated(services, trigger, blank),
    awaitClaimedRequest(services, trigger),
    attemptsOf(trigger) > 1 && deleteExecutions(services, blank),
    trigger.definition.callbackUrl !== undefined && deleteCallbacks(services, blank),
  ]);
  return blank;
}

/** A blank also takes the id of an instance that is named but not stored, so that a slow tick cannot create it. */
async function eraseInstances(
  services: Services,
  names: TriggerName[],
  stored: (TriggerRecord | undefined)[],
): Promise<void> {
  const blanks: TriggerRecord[] = [];
  await inSpareCapacity(services, [...names.entries()], ([at, name]) =>
    retryRaces(services, async (isRepeat) => {
      const instance = isRepeat ? await readTrigger(services, name) : stored[at];
      if (!instance) blanks.push(await saveTrigger(services, blankFor(name, services.clock.now())));
      else if (!instance.isErased) blanks.push(await blankOut(services, instance));
    }),
  ).finally(() => wakeTriggers(services, blanks));
}

export async function eraseNamedInstances(services: Services, trigger: RecurringRecord): Promise<void> {
  const { projectId, pending, recentRuns = [] } = trigger;
  const ids = [pending.id, ...recentRuns];
  const names = ids.map((id) => ({ projectId, id }));
  await eraseInstances(services, names, await readTriggers(services, projectId, ids));
}

/** One page of those that the index knows. Returns where the next page starts, if there is one. */
export async function eraseListedInstances(
  services: Services,
  recurring: TriggerName,
  after?: string,
): Promise<string | undefined> {
  const { triggers, resumeAfter } = await readInstances(services, recurring, after);
  await eraseInstances(services, triggers, triggers);
  return resumeAfter;
}

/**
 * Once this returns, the trigger is gone from the API and no attempt starts. The caller sends the wake-up of the
 * blank that it returns, whose executor removes the rest. Throws `LostRace`.
 */
async function eraseRecord(services: Services, trigger: TriggerRecord): Promise<TriggerRecord> {
  const blank = await blankOut(services, trigger);
  if (blank.kind !== "recurring") return blank;
  const lastLeavesAt = services.clock.now() + CLAIMED_RUNS_LEAVE_MS;
  await eraseNamedInstances(services, blank);
  await sleepUntil(services.clock, lastLeavesAt);
  return blank;
}

export async function eraseTrigger(services: Services, projectId: string, id: string): Promise<void> {
  const known = await requireTrigger(services, projectId, id);
  const blank = await retryWithTrigger(services, known, async (trigger) =>
    trigger && !trigger.isErased ? eraseRecord(services, trigger) : trigger,
  );
  if (blank) await wakeTriggers(services, [blank]);
}

export function eraseByFilter(services: Services, call: FilterCall): Promise<ChangeCount> {
  return changeByFilter(services, call, {
    appliesTo: (trigger): trigger is TriggerRecord => !trigger.isErased,
    apply: (trigger) => eraseRecord(services, trigger),
  });
}
