import { lookSoon } from "../limits/request-look.ts";
import { compareRanks, type Rank } from "../model/rank.ts";
import { orderRankOf } from "../model/ticket.ts";
import type { DeliveryRecord, TriggerRecord } from "../model/trigger.ts";
import { orderedAmong, usesOrder } from "../projects/ordered-tags.ts";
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

/**
 * Keeps the order of the triggers that one call of a change by filter touches. A barrier stops each ordered tag until
 * the change's last call, since a later page may hold an earlier trigger. And a tag's triggers change one after the
 * other, so that their order also survives a failure that nobody repeats.
 */
export class OrderKeeper {
  readonly #services: Services;
  readonly #projectId: string;
  readonly #changeId: string;
  readonly #reordering: Reordering;
  readonly #stoppedTags = new Set<string>();

  constructor(services: Services, projectId: string, changeId: string, reordering: Reordering) {
    this.#services = services;
    this.#projectId = projectId;
    this.#changeId = changeId;
    this.#reordering = reordering;
  }

  /** Stops the page's ordered tags. Returns its triggers as lists, each to be changed from its start. */
  async prepare(page: TriggerRecord[]): Promise<TriggerRecord[][]> {
    const { tagsOf, isLastFirst } = this.#reordering;
    const deliveries = page.filter((trigger) => trigger.kind !== "recurring");
    const ordered = await orderedAmong(this.#services, this.#projectId, [
      ...new Set(deliveries.flatMap(tagsOf)),
    ]);
    const added = ordered.filter((tag) => !this.#stoppedTags.has(tag));
    for (const tag of added) this.#stoppedTags.add(tag);
    const changeId = this.#changeId;
    await renewChange(this.#services, this.#projectId, changeId);
    await writeTicketRows(this.#services, this.#projectId, [this.#barrierAt(added)], { changeId });

    const rankOf = (trigger: DeliveryRecord): Rank =>
      orderRankOf(trigger.next || trigger.lease ? trigger : { ...trigger, replayedAt: undefined });
    deliveries.sort((a, b) => compareRanks(rankOf(a), rankOf(b)) * (isLastFirst ? -1 : 1));
    return [
      ...page.filter(({ kind }) => kind === "recurring").map((trigger) => [trigger]),
      ...chainsOf(deliveries, (trigger) => tagsOf(trigger).filter((tag) => this.#stoppedTags.has(tag))),
    ];
  }

  /** Tags that only earlier calls stopped find out when their gates next look. */
  async finish(): Promise<void> {
    const tags = [...this.#stoppedTags];
    await deleteChange(this.#services, this.#projectId, this.#changeId);
    await deleteTicketRows(this.#services, this.#projectId, [this.#barrierAt(tags)]);
    await lookSoon(this.#services, this.#projectId, tags);
  }

  /** `!` sorts before every rank. */
  #barrierAt(tags: string[]): { tags: string[]; position: string } {
    return { tags, position: `!${this.#changeId}` };
  }
}

/** Undefined where there is no order to keep. */
export async function orderKeeperFor(
  services: Services,
  projectId: string,
  changeId: string,
  reordering: Reordering | undefined,
): Promise<OrderKeeper | undefined> {
  if (!reordering || !(await usesOrder(services, projectId))) return undefined;
  return new OrderKeeper(services, projectId, changeId, reordering);
}
