import { rankKey } from "../model/rank.ts";
import { isEditable } from "../model/trigger.ts";
import { orderedAmong } from "../projects/policies-for-calls.ts";
import { groupBy } from "../runtime/collections.ts";
import { isRefusal } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { writeTicketRows } from "../store/tickets.ts";
import { liftBarriers } from "../triggers/keep-order.ts";
import type { Plan } from "./submissions.ts";

/**
 * A call's items are stored side by side, so a failure can leave a later one stored without an earlier one.
 * A barrier ahead of them keeps each ordered tag waiting until this call, or its repeat, has stored them all.
 */
export async function behindBarriers<T>(
  services: Services,
  projectId: string,
  plans: Plan[],
  store: () => Promise<T>,
): Promise<T> {
  const uses = plans.flatMap(({ submission: { id, token, input, timing }, found: { owner } }) => {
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
