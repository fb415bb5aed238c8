import type { Trigger } from "../contract/replies.ts";
import {
  type DeliveryRecord,
  filteredOutcomeOf,
  outcomeOf,
  shownStatusOf,
  type TriggerRecord,
} from "../model/trigger.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { retryRaces } from "../store/races.ts";
import { saveTrigger } from "../store/triggers.ts";
import { type ChangeCount, changeByFilter, type FilterCall } from "./change-by-filter.ts";
import { requireTrigger } from "./find.ts";
import { readView } from "./read-views.ts";

function isDismissable(trigger: TriggerRecord): trigger is DeliveryRecord {
  return filteredOutcomeOf(trigger) === "failed";
}

/** The mark is on the attempt, so a replay that fails is a dead letter again. Retention runs on as it did. */
export function dismiss(services: Services, trigger: DeliveryRecord): Promise<DeliveryRecord> {
  const execution = trigger.execution && { ...trigger.execution, dismissedAt: services.clock.now() };
  return saveTrigger(services, { ...trigger, execution });
}

export function dismissTrigger(services: Services, projectId: string, id: string): Promise<Trigger> {
  return retryRaces(services, async () => {
    const trigger = await requireTrigger(services, projectId, id);
    const outcome = outcomeOf(trigger);
    if (outcome !== "failed") {
      const state = outcome ? "has succeeded" : `is ${shownStatusOf(trigger)}`;
      throw new ApiError("Conflict", `Only a dead letter can be dismissed; this trigger ${state}`);
    }
    return readView(services, isDismissable(trigger) ? await dismiss(services, trigger) : trigger);
  });
}

export function dismissByFilter(services: Services, call: FilterCall): Promise<ChangeCount> {
  return changeByFilter(services, call, {
    appliesTo: isDismissable,
    apply: (trigger) => dismiss(services, trigger),
  });
}
