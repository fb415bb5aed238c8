import { isCancellable } from "../model/trigger.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { type CustomKeyRecord, readCustomKey, saveCustomKey } from "../store/custom-keys.ts";
import { retryRaces } from "../store/races.ts";
import { readTrigger } from "../store/triggers.ts";
import { stopRecurring } from "../triggers/cancel.ts";
import { cancelDelivery } from "../triggers/cancel-runs.ts";
import { syncInstance } from "../triggers/sync-instance.ts";
import { belongsToOtherScope, type DeclaredPlan, type Dropped } from "./declare-plan.ts";
import { findOwners } from "./find-owners.ts";

const KEYS_AT_ONCE = 32;

function releaseKey(services: Services, known: CustomKeyRecord): Promise<void> {
  return retryRaces(services, async (isRepeat) => {
    const key = isRepeat ? await readCustomKey(services, known.projectId, known.customKey) : known;
    if (key && key.scope === known.scope) await saveCustomKey(services, { ...key, scope: undefined });
  });
}

/** Takes every key for the scope before any trigger changes. If another scope wins one, all are given back. */
export async function claimKeys(
  services: Services,
  { projectId, scope }: { projectId: string; scope: string },
  plans: DeclaredPlan[],
): Promise<DeclaredPlan[]> {
  const claimed: CustomKeyRecord[] = [];
  const claim = async (plan: DeclaredPlan, isRepeat: boolean): Promise<DeclaredPlan> => {
    const { submission, customKey } = plan;
    const [found = plan] = isRepeat ? await findOwners(services, projectId, [submission], false) : [];
    if (found.key?.scope === scope) return { ...plan, ...found };
    if (found.key?.scope !== undefined) throw belongsToOtherScope(submission, found.key.scope);
    const named = found.key ?? {
      projectId,
      customKey,
      triggerId: submission.id,
      namedAt: services.clock.now(),
    };
    const key = await saveCustomKey(services, { ...named, scope });
    claimed.push(key);
    return { ...plan, ...found, key };
  };
  try {
    return await mapConcurrently(plans, KEYS_AT_ONCE, (plan) =>
      retryRaces(services, (isRepeat) => claim(plan, isRepeat)),
    );
  } catch (error) {
    if (error instanceof ApiError)
      await mapConcurrently(claimed, KEYS_AT_ONCE, (key) => releaseKey(services, key));
    throw error;
  }
}

/** Waits for the claimed runs of all its crons at once. One after the other, a full scope's would take 16 of the API's 29 s. */
export async function dropKeys(services: Services, dropped: Dropped[]): Promise<void> {
  let lastLeavesAt = 0;
  await mapConcurrently(dropped, KEYS_AT_ONCE, async ({ key, owner }) => {
    await retryRaces(services, async (isRepeat) => {
      const trigger = owner && isRepeat ? await readTrigger(services, owner) : owner;
      if (trigger?.kind !== "recurring") {
        if (trigger && isCancellable(trigger)) await cancelDelivery(services, trigger);
      } else if (isCancellable(trigger)) {
        const stopped = await stopRecurring(services, trigger);
        lastLeavesAt = Math.max(lastLeavesAt, stopped.lastLeavesAt);
      } else {
        await syncInstance(services, trigger);
      }
    });
    await releaseKey(services, key);
  });
  await sleepUntil(services.clock, lastLeavesAt);
}
