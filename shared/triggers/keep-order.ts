import { lookSoon } from "../limits/request-look.ts";
import { compareRanks, type Rank } from "../model/rank.ts";
import { orderRankOf, type Ticket } from "../model/ticket.ts";
import type { DeliveryRecord, TriggerRecord } from "../model/trigger.ts";
import { orderedAmong, usesOrder } from "../projects/policies-for-calls.ts";
import type { Services } from "../runtime/services.ts";
import { deleteChange, deleteTicketRows, renewChange, writeTicketRows } from "../store/tickets.ts";

/** How a change by filter moves triggers in the order of their tags. */
export interface Reordering {
  /** The tags in whose order it may move the trigger. */
  tagsOf(trigger: DeliveryRecord): string[];
  /** Set if it moves triggers back. Then the last must move first, or a failure would leave an earlier one behind it. */
  isLastFirst?: boolean;
}

/** Joins triggers that share a tag, directly or through others. Each list keeps their sequence. */
function chainsOf<T>(triggers: T[], tagsOf: (trigger: T) => string[]): T[][] {
  let chains: { tags: Set<string>; members: T[] }[] = [];
  for (const trigger of triggers) {
    const tags = tagsOf(trigger);
    const met = chains.filter((chain) => tags.some((tag) => chain.tags.has(tag)));
    const joined = {
      tags: new Set([...tags, ...met.flatMap((chain) => [...chain.tags])]),
      members: [...met.flatMap(({ members }) => members), trigger],
    };
    chains = [...chains.filter((chain) => !met.includes(chain)), joined];
  }
  return chains.map(({ members }) => members);
}

/** A finished trigger's last replay no longer counts. */
function rankOf(trigger: DeliveryRecord): Rank {
  return orderRankOf(trigger.next || trigger.lease ? trigger : { ...trigger, replayedAt: undefined });
}

/**
 * A barrier stops each ordered tag until the change's last call, since a later page may hold an earlier trigger.
 * And a tag's triggers change one after the other, so that their order also survives a failure that nobody repeats.
 */
export async function orderKeeperFor(
  services: Services,
  projectId: string,
  changeId: string,
  reordering: Reordering | undefined,
) {
  if (!reordering || !(await usesOrder(services, projectId))) return undefined;
  const { tagsOf, isLastFirst } = reordering;
  // It sorts before every rank.
  const position = `!${changeId}`;
  const stopped = new Set<string>();
  return {
    /** Stops the page's ordered tags. Returns its triggers as lists, each to be changed from its start. */
    async prepare(page: TriggerRecord[]): Promise<TriggerRecord[][]> {
      const deliveries = page.filter((trigger) => trigger.kind !== "recurring");
      const unseen = [...new Set(deliveries.flatMap(tagsOf))].filter((tag) => !stopped.has(tag));
      const tags = await orderedAmong(services, projectId, unseen);
      for (const tag of tags) stopped.add(tag);
      await renewChange(services, projectId, changeId);
      await writeTicketRows(services, projectId, [{ tags, position }], { changeId });
      deliveries.sort((a, b) => compareRanks(rankOf(a), rankOf(b)) * (isLastFirst ? -1 : 1));
      return [
        ...page.filter(({ kind }) => kind === "recurring").map((trigger) => [trigger]),
        ...chainsOf(deliveries, (trigger) => tagsOf(trigger).filter((tag) => stopped.has(tag))),
      ];
    },
    /** Tags that only earlier calls stopped find out when their gates next look. */
    async finish(): Promise<void> {
      await deleteChange(services, projectId, changeId);
      await liftBarriers(services, projectId, [{ tags: [...stopped], position }]);
    },
  };
}

export async function liftBarriers(services: Services, projectId: string, barriers: Ticket[]): Promise<void> {
  const tags = barriers.flatMap((barrier) => barrier.tags);
  await deleteTicketRows(services, projectId, barriers);
  await lookSoon(services, projectId, tags);
}
