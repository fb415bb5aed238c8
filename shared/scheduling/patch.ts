import type { Trigger } from "../contract/replies.ts";
import { acceptanceOf } from "../model/ticket.ts";
import { isCancellable, isPending, shownStatusOf, type TriggerRecord } from "../model/trigger.ts";
import type { TimeExpression } from "../rules/time-expression.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { deleteCustomKey, readCustomKey, saveCustomKey } from "../store/custom-keys.ts";
import { retryRaces } from "../store/races.ts";
import { readTrigger } from "../store/triggers.ts";
import { createOwedCallback } from "../triggers/callbacks.ts";
import { type ChangeCount, changeByFilter, type FilterCall } from "../triggers/change-by-filter.ts";
import { requireTrigger } from "../triggers/find.ts";
import { saveEdit } from "../triggers/save-edit.ts";
import { syncInstance } from "../triggers/sync-instance.ts";
import { triggerView } from "../triggers/views.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { type Patch, patched, shifted } from "./apply-patch.ts";
import { checkWeightsFit } from "./check-weights.ts";

/** The keys change before the trigger does, so that a repeat of a call that broke off still knows the old one. */
async function moveKey(
  services: Services,
  { projectId, id, customKey: from }: TriggerRecord,
  to: string | undefined,
): Promise<void> {
  const conflict = (fault: string): ApiError =>
    new ApiError("Conflict", `customKey ${fault}`, { field: "customKey" });
  const [old, wanted] = [
    from === undefined ? undefined : await readCustomKey(services, projectId, from),
    to === undefined ? undefined : await readCustomKey(services, projectId, to),
  ];
  const own = old?.triggerId === id ? old : undefined;
  const scope = own?.scope ?? wanted?.scope;
  if (scope !== undefined)
    throw conflict(`belongs to the scope ${JSON.stringify(scope)}, so only /declare can change it`);
  if (to !== undefined && wanted?.triggerId !== id) {
    const holder = wanted && (await readTrigger(services, { projectId, id: wanted.triggerId }));
    if (holder && isCancellable(holder)) throw conflict(`is in use by the trigger ${holder.id}`);
    await saveCustomKey(services, {
      ...wanted,
      projectId,
      customKey: to,
      triggerId: id,
      namedAt: services.clock.now(),
    });
  }
  if (own) await deleteCustomKey(services, own);
}

/** A callback that is owed tells of the trigger as it ended, so it is made before the trigger is mended. */
function withNothingOwed(services: Services, trigger: TriggerRecord): Promise<TriggerRecord> {
  return trigger.kind === "recurring" ? Promise.resolve(trigger) : createOwedCallback(services, trigger);
}

async function savePatch(
  services: Services,
  trigger: TriggerRecord,
  patch: Patch,
  now: number,
): Promise<TriggerRecord> {
  const changed = patched(trigger, patch, now);
  if (changed.customKey !== trigger.customKey) await moveKey(services, trigger, changed.customKey);
  const saved = await saveEdit(services, trigger, changed, patch.body);
  return saved.kind === "recurring" ? (await syncInstance(services, saved)).trigger : saved;
}

export async function patchTrigger(
  services: Services,
  projectId: string,
  id: string,
  patch: Patch,
): Promise<Trigger> {
  await checkWeightsFit(services, projectId, [{ weights: patch.weights, nameOf: String }]);
  const now = services.clock.now();
  const saved = await retryRaces(services, async () => {
    const trigger = await withNothingOwed(services, await requireTrigger(services, projectId, id));
    return savePatch(services, trigger, patch, now);
  });
  await wakeTriggers(services, [saved]);
  return triggerView(saved);
}

/** Passes over cancelled triggers, which nothing can send again. */
export function patchByFilter(services: Services, call: FilterCall, patch: Patch): Promise<ChangeCount> {
  return changeByFilter(services, call, {
    appliesTo: (trigger): trigger is TriggerRecord => shownStatusOf(trigger) !== "cancelled",
    check: (trigger, now) => patched(trigger, patch, now),
    apply: async (trigger, now) => savePatch(services, await withNothingOwed(services, trigger), patch, now),
  });
}

export function shiftByFilter(
  services: Services,
  call: FilterCall,
  shift: TimeExpression,
): Promise<ChangeCount> {
  return changeByFilter(services, call, {
    appliesTo: isPending,
    check: (trigger, now) => shifted(trigger, shift, now),
    apply(trigger, now) {
      // They are moved side by side, so new acceptances would shuffle those that land on one second.
      const acceptanceId = trigger.ticket && acceptanceOf(trigger.ticket).id;
      return saveEdit(services, trigger, shifted(trigger, shift, now), undefined, acceptanceId);
    },
  });
}
