import type { Trigger } from "../contract/replies.ts";
import { paused, resumed } from "../model/recurrence.ts";
import { leftWithNoRun } from "../model/retime.ts";
import { hasEnded } from "../model/runs.ts";
import type { RecurringRecord } from "../model/trigger.ts";
import { ApiError } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { retryRaces } from "../store/races.ts";
import { saveTrigger } from "../store/triggers.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { requireTrigger } from "./find.ts";
import { syncInstance } from "./sync-instance.ts";
import { triggerView } from "./views.ts";

/** `change` gets the trigger with any earlier change finished, and returns it as it was if there is nothing to do. */
async function changeRecurring(
  services: Services,
  projectId: string,
  id: string,
  change: (trigger: RecurringRecord, now: number) => RecurringRecord,
): Promise<Trigger> {
  const saved = await retryRaces(services, async () => {
    const stored = await requireTrigger(services, projectId, id);
    if (stored.kind !== "recurring") {
      const hint = stored.run ? `an instance of ${stored.run.recurringId}` : "a one-shot";
      throw new ApiError("Conflict", `Only a recurring trigger can be paused or resumed; this is ${hint}`);
    }
    const { trigger } = await syncInstance(services, stored);
    if (hasEnded(trigger)) throw new ApiError("Gone", `The trigger is already ${trigger.status}`);
    const changed = change(trigger, services.clock.now());
    return changed === trigger ? trigger : saveTrigger(services, changed);
  });
  const { trigger } = await syncInstance(services, saved);
  await wakeTriggers(services, [trigger]);
  return triggerView(trigger);
}

/** Pausing it again replaces `until`. */
export function pauseRecurring(
  services: Services,
  projectId: string,
  id: string,
  until: number | undefined,
): Promise<Trigger> {
  return changeRecurring(services, projectId, id, (trigger, now) => paused(trigger, until, now));
}

export function resumeRecurring(services: Services, projectId: string, id: string): Promise<Trigger> {
  return changeRecurring(services, projectId, id, (trigger, now) =>
    trigger.status === "paused"
      ? resumed(trigger, { id: newId(now, services.random), after: now }, now)
      : trigger,
  );
}

/** It makes no more runs. Unlike a cancel, this leaves those that it has made to finish. */
export function endRecurring(services: Services, projectId: string, id: string): Promise<Trigger> {
  return changeRecurring(services, projectId, id, (trigger, now) => ({
    ...leftWithNoRun(trigger),
    updatedAt: now,
  }));
}
