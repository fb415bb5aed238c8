import { skippedRun } from "../model/recurrence.ts";
import { isInTurn, type PendingRecord } from "../model/trigger.ts";
import { CHECK_OVERLAP_AHEAD_MS } from "../rules/timings/attempts.ts";
import { sleepUntil } from "../runtime/clock.ts";
import type { Services } from "../runtime/services.ts";
import { persevere } from "../store/races.ts";
import { persevereWith, saveTrigger } from "../store/triggers.ts";
import { readRecurringOf, readUnfinishedRuns } from "../triggers/find.ts";
import { logUnsent } from "../triggers/log-unsent.ts";
import { removeOutdated } from "../triggers/remove-outdated.ts";

/** A retry or a replay belongs to a run that has already been let through. */
export function mustNotOverlap({ run, execution, next }: PendingRecord): boolean {
  return run?.skipsOverlap === true && !execution && next.triggeredBy === "schedule";
}

async function wouldOverlap(services: Services, instance: PendingRecord): Promise<boolean> {
  const trigger = await readRecurringOf(services, instance);
  const unfinished = trigger ? await readUnfinishedRuns(services, trigger) : [];
  return unfinished.some(({ id, run }) => id !== instance.id && (run?.at ?? 0) <= (instance.run?.at ?? 0));
}

/** Skips the run if an earlier one is still unfinished when it is due. False if it may go on to its limits. */
export async function skipIfOverlapping(services: Services, known: PendingRecord): Promise<boolean> {
  for (const at of [known.next.at - CHECK_OVERLAP_AHEAD_MS, known.next.at]) {
    await sleepUntil(services.clock, at);
    if (!(await persevere(services, () => wouldOverlap(services, known)))) return false;
  }
  await persevereWith(services, known, async (instance) => {
    if (!isInTurn(instance, known.turn)) return;
    const skipped = await saveTrigger(services, skippedRun(instance, "isOverlap", services.clock.now()));
    logUnsent(services, skipped);
    await removeOutdated(services, instance, skipped);
  });
  return true;
}
