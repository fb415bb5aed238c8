import type { Trigger } from "../contract/replies.ts";
import { withRecentRun } from "../model/recurrence.ts";
import { replayed } from "../model/transitions.ts";
import {
  type DeliveryRecord,
  filteredOutcomeOf,
  shownStatusOf,
  type TriggerRecord,
} from "../model/trigger.ts";
import { allFinished } from "../runtime/concurrency.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { retryRaces } from "../store/races.ts";
import { saveTrigger } from "../store/triggers.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { createOwedCallback } from "./callbacks.ts";
import { type ChangeCount, changeByFilter, type FilterCall } from "./change-by-filter.ts";
import { readRecurringOf, requireTrigger } from "./find.ts";
import { OverviewCounts } from "./overview-counts.ts";
import { readView } from "./read-views.ts";
import { removeOutdated } from "./remove-outdated.ts";
import { saveWaiting } from "./save-waiting.ts";

export function isReplayable(trigger: TriggerRecord): trigger is DeliveryRecord {
  return (
    trigger.kind !== "recurring" && ["completed", "expired", "skipped", "retrying"].includes(trigger.status)
  );
}

/** It goes behind all that were due at `askedAt`, unless it has a ticket. The caller sends the wake-up and flushes the counts. Throws `LostRace`. */
async function replayRecord(
  services: Services,
  trigger: DeliveryRecord,
  counts: OverviewCounts,
  askedAt: number,
): Promise<DeliveryRecord> {
  const settled = await createOwedCallback(services, trigger);
  const recurring = await readRecurringOf(services, settled);
  if (recurring?.overlap) await saveTrigger(services, withRecentRun(recurring, settled.id));
  const isCronCancelled = recurring?.cancelledAt !== undefined;
  const run = settled.run && isCronCancelled ? { ...settled.run, isDetached: true as const } : settled.run;
  const now = services.clock.now();
  const replayedAt = settled.ticket ? settled.replayedAt : askedAt;
  const queued = await saveWaiting(services, replayed({ ...settled, run, replayedAt }, now));
  counts.addReplay(settled);
  await removeOutdated(services, settled, queued);
  return queued;
}

export async function replayTrigger(services: Services, projectId: string, id: string): Promise<Trigger> {
  const counts = new OverviewCounts(services);
  let firstTurn: number | undefined;
  const queued = await retryRaces(services, async () => {
    const trigger = await requireTrigger(services, projectId, id);
    if (!isReplayable(trigger)) {
      const rule = "Only a completed, expired, skipped or retrying trigger can be replayed";
      const state = `${trigger.kind === "recurring" ? "recurring, and " : ""}${shownStatusOf(trigger)}`;
      throw new ApiError("Conflict", `${rule}; this one is ${state}`);
    }
    firstTurn ??= trigger.turn;
    if (trigger.turn !== firstTurn && trigger.execution?.triggeredBy === "replay") {
      throw new ApiError("Conflict", "The trigger has just been replayed");
    }
    return replayRecord(services, trigger, counts, services.clock.now());
  });
  await allFinished([wakeTriggers(services, [queued]), counts.flush()]);
  return readView(services, queued);
}

/** Leaves out successes and dismissed dead letters, unless the filter asks for them. */
export function replayByFilter(services: Services, call: FilterCall): Promise<ChangeCount> {
  const counts = new OverviewCounts(services);
  return changeByFilter(services, call, {
    appliesTo: (trigger, { outcome }): trigger is DeliveryRecord =>
      isReplayable(trigger) && [null, "failed", outcome].includes(filteredOutcomeOf(trigger)),
    reordering: { tagsOf: ({ definition }) => definition.tags },
    apply: (trigger, now) => replayRecord(services, trigger, counts, now),
  }).finally(() => counts.flush());
}
