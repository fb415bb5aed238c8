import { reportedIdOf } from "../model/callback.ts";
import { type FollowUp, owes, owing, without } from "../model/follow-ups.ts";
import { needsWakeUp } from "../model/job.ts";
import { isPending, isUnfinished, type TriggerRecord } from "../model/trigger.ts";
import { allFinished } from "../runtime/concurrency.ts";
import { putBadNews } from "../store/bad-news.ts";
import { persevere } from "../store/races.ts";
import { readTrigger, saveTrigger } from "../store/triggers.ts";
import { createOwedCallback } from "../triggers/callbacks.ts";
import { cancelListedRuns } from "../triggers/cancel-runs.ts";
import { eraseListedInstances, eraseNamedInstances } from "../triggers/erase.ts";
import { finishErasure } from "../triggers/finish-erasure.ts";
import { returnTickets } from "../triggers/return-tickets.ts";
import { syncInstance } from "../triggers/sync-instance.ts";
import { withCallbacksAwaited } from "./await-callbacks.ts";
import type { Invocation } from "./invocation.ts";

/** Does one follow-up. Of one that goes a page at a time, it returns where the next page starts. */
async function work(
  { services, keepers, jobSlots }: Invocation,
  trigger: TriggerRecord,
  followUp: FollowUp,
): Promise<string | undefined> {
  const { projectId } = trigger;
  if (trigger.kind === "recurring") {
    if (followUp.kind === "cancel-runs") return cancelListedRuns(services, trigger, followUp.after);
    if (followUp.kind !== "erase-runs") return undefined;
    if (followUp.after === undefined) await eraseNamedInstances(services, trigger);
    return eraseListedInstances(services, trigger, followUp.after);
  }
  if (followUp.kind === "ticket")
    await returnTickets(services, projectId, [followUp.ticket], (tag) => keepers.lookAt(projectId, tag));
  if (followUp.kind === "slots") await jobSlots.free(projectId, followUp.tags, followUp.slotId);
  if (followUp.kind === "callback") await createOwedCallback(services, trigger);
  if (followUp.kind === "bad-news")
    await putBadNews(services, projectId, { ...followUp.ending, triggerId: reportedIdOf(trigger) });
  return undefined;
}

/** Does the follow-ups that are due, and only then takes them off the list. Throws `LostRace`. */
export async function workOff<T extends TriggerRecord>(invocation: Invocation, trigger: T): Promise<T> {
  const { services } = invocation;
  const now = services.clock.now();
  const due = (trigger.followUps ?? []).filter(
    ({ kind, at = now }) => at <= now && kind !== "erasure" && kind !== "await-callbacks",
  );
  if (due.length === 0) return trigger;
  const rests = await allFinished(
    due.map(async (followUp) => {
      const after = await work(invocation, trigger, followUp);
      return after === undefined ? [] : [{ ...followUp, after, at: services.clock.now() }];
    }),
  );
  const updatedAt = isPending(trigger) ? services.clock.now() : trigger.updatedAt;
  return saveTrigger(services, { ...trigger, ...owing(without(trigger, due), ...rests.flat()), updatedAt });
}

/** The trigger that an ended callback reported on may be keeping its ticket for it. */
function tellReported(invocation: Invocation, callback: TriggerRecord): Promise<void> {
  const { services } = invocation;
  return persevere(services, async () => {
    const reported = await readTrigger(services, {
      projectId: callback.projectId,
      id: reportedIdOf(callback),
    });
    if (reported && owes(reported, "await-callbacks")) await followUp(invocation, reported);
  });
}

/** Works off what is due, and sends the wake-up for whatever comes next. Throws `LostRace`. */
export async function followUp(invocation: Invocation, saved: TriggerRecord): Promise<void> {
  const { services } = invocation;
  // Edits need this one done as well, so it takes itself off the list.
  const synced =
    saved.kind === "recurring" && owes(saved, "instance")
      ? (await syncInstance(services, saved)).trigger
      : saved;
  const worked = await workOff(invocation, synced);
  const trigger = worked.kind === "recurring" ? worked : await withCallbacksAwaited(services, worked);
  if (trigger !== worked && owes(trigger, "ticket")) return followUp(invocation, trigger);
  if (trigger.kind === "callback" && trigger.definition.qstash && !isUnfinished(trigger))
    await tellReported(invocation, trigger);
  const isErasureDue = trigger.followUps?.every(
    ({ kind, at = 0 }) => kind === "erasure" && at <= services.clock.now(),
  );
  if (isErasureDue) await finishErasure(services, trigger);
  else if (trigger.kind === "recurring" || needsWakeUp(trigger, services.clock.now()))
    invocation.wake(trigger);
}
