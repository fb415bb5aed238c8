import type { Trigger } from "../contract/replies.ts";
import { dueNow } from "../model/edits.ts";
import { extraInstanceOf, withRecentRun } from "../model/recurrence.ts";
import { hasEnded } from "../model/runs.ts";
import { isPending, type RecurringRecord, shownStatusOf, type TriggerRecord } from "../model/trigger.ts";
import type { Caller } from "../projects/callers.ts";
import { quotaExceeded } from "../projects/quota.ts";
import { ApiError } from "../runtime/errors.ts";
import { digest, idFromSeed } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { retryRaces } from "../store/races.ts";
import { readTrigger, saveTrigger } from "../store/triggers.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { requireTrigger } from "./find.ts";
import { answerCall, type Call, isChangedBy, stampedBy } from "./idempotent-calls.ts";
import { readView } from "./read-views.ts";
import { isReplayable } from "./replay.ts";
import { saveEdit } from "./save-waiting.ts";
import { saveInstance, withQuotaFor } from "./sync-instance.ts";

/** The recurring trigger names the instance first, so that a cancel, an erasure and the next run all know of it. */
async function addInstance(
  services: Services,
  { quota }: Caller,
  trigger: RecurringRecord,
  id: string,
): Promise<TriggerRecord> {
  const instance = extraInstanceOf(trigger, id, services.clock.now());
  const saved = await withQuotaFor(services, instance, quota, async () => {
    await saveTrigger(services, withRecentRun(trigger, id));
    return saveInstance(services, instance);
  });
  if (!saved) throw quotaExceeded(1);
  return saved;
}

function makeDue(services: Services, caller: Caller, id: string, call: Call): Promise<TriggerRecord> {
  const { projectId } = caller;
  const instanceId = idFromSeed(call.now, call.seed, 0);
  return retryRaces(services, async (hasLostRace) => {
    const trigger = await requireTrigger(services, projectId, id);
    if (trigger.kind === "recurring") {
      const mayExist = hasLostRace || call.isRepeat;
      const earlier = mayExist && (await readTrigger(services, { projectId, id: instanceId }));
      if (earlier) return earlier;
      if (!hasEnded(trigger)) return addInstance(services, caller, trigger, instanceId);
    }
    if (isChangedBy(trigger, call)) return trigger;
    const now = services.clock.now();
    if (isPending(trigger)) {
      if (trigger.next.at <= now) return trigger;
      return saveEdit(services, trigger, stampedBy(dueNow(trigger, now), call));
    }
    const rule = "Only a pending or recurring trigger can be run now";
    const hint = isReplayable(trigger) ? ". Replay it instead" : "";
    throw new ApiError("Conflict", `${rule}; this one is ${shownStatusOf(trigger)}${hint}`);
  });
}

/** Makes a pending trigger due now, or adds one instance to a recurring trigger. */
export async function runNow(
  services: Services,
  caller: Caller,
  id: string,
  idempotencyKey?: string,
): Promise<Trigger> {
  const { projectId } = caller;
  let due: TriggerRecord | undefined;
  // Only the id is kept for a repeat, since a stored reply outlasts an erasure.
  const dueId = await answerCall(services, {
    projectId,
    idempotencyKey,
    fingerprint: () => digest("run", id),
    check: () => undefined,
    async work(call) {
      due = await makeDue(services, caller, id, call);
      await wakeTriggers(services, [due]);
      return due.id;
    },
  });
  return readView(services, due ?? (await requireTrigger(services, projectId, dueId)));
}
