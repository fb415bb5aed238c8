import { rankKey } from "../model/rank.ts";
import { isEditable, type TriggerRecord } from "../model/trigger.ts";
import { orderedAmong } from "../projects/policies-for-calls.ts";
import { groupBy } from "../runtime/collections.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import { ApiError, isRefusal } from "../runtime/errors.ts";
import { writeTicketRows } from "../store/tickets.ts";
import { liftBarriers } from "../triggers/keep-order.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { createOrEdit, type Scheduling, type Stored } from "./create-or-edit.ts";
import type { Plan } from "./find-owners.ts";

/** As many as the SDK has sockets. Each is a write of its own, because a batch can carry no condition. */
const SUBMISSIONS_AT_ONCE = 50;

/**
 * A call's items are stored side by side, so a failure can leave a later one stored without an earlier one.
 * A barrier ahead of them keeps each ordered tag waiting until this call, or its repeat, has stored them all.
 */
async function behindBarriers<T>(scheduling: Scheduling, plans: Plan[], store: () => Promise<T>): Promise<T> {
  const { services, projectId } = scheduling;
  const uses = plans.flatMap(({ submission: { id, token, input, timing }, owner }) => {
    if (timing.kind !== "one-shot") return [];
    const rank = { dueAt: timing.at, acceptance: owner && isEditable(owner) ? owner.id : id };
    // `!` sorts just ahead of the ticket with that rank.
    return input.tags.map((tag) => ({ tag, position: `${rankKey(rank)}!${token}` }));
  });
  const shared = new Map([...groupBy(uses, ({ tag }) => tag)].filter(([, ofTag]) => ofTag.length > 1));
  const tags = await orderedAmong(services, projectId, [...shared.keys()]);
  if (tags.length === 0) return store();

  const barriers = tags.map((tag) => {
    const [position = ""] = (shared.get(tag) ?? []).map((use) => use.position).sort();
    return { tags: [tag], position };
  });
  await writeTicketRows(services, projectId, barriers);
  const stored = await store().catch(async (error) => {
    if (isRefusal(error)) await liftBarriers(services, projectId, barriers);
    throw error;
  });
  await liftBarriers(services, projectId, barriers);
  return stored;
}

/** Stores every submission and wakes what it stored, also when it fails halfway. The budget must already be taken. */
export async function storeSubmissions(scheduling: Scheduling, plans: Plan[]): Promise<Stored[]> {
  const stored: TriggerRecord[] = [];
  const storeAll = (): Promise<Stored[]> =>
    mapConcurrently(plans, SUBMISSIONS_AT_ONCE, async (plan) => {
      const result = await createOrEdit(scheduling, plan);
      stored.push(result.trigger);
      return result;
    }).catch((error) => {
      if (!(error instanceof ApiError) || stored.length === 0) throw error;
      // A refusal promises that nothing changed.
      throw new ApiError("Unavailable", `Only some of the items were stored: ${error.message}`, {
        cause: error,
      });
    });
  try {
    return await behindBarriers(scheduling, plans, storeAll);
  } finally {
    await wakeTriggers(scheduling.services, stored);
  }
}
