import type { Services } from "../runtime/services.ts";
import { deleteItems, putItems } from "./batches.ts";
import { fromItem, type TableKey, toItem } from "./items.ts";
import { type Query, queryItems } from "./queries.ts";

/**
 * A project's backlogs, one row each. It is written before the gate has the backlog and deleted after,
 * so a policy change that reads this list misses none. A crash leaves a row that no gate names.
 */
export interface BacklogName {
  projectId: string;
  tag: string;
  id: string;
}

export type ListedBacklog = BacklogName & { openedAt: number };

const partitionOf = (projectId: string): string => `E#${projectId}`;
const keyOf = ({ projectId, tag, id }: BacklogName): TableKey => ({
  pk: partitionOf(projectId),
  sk: `${tag}#${id}`,
});

export function listBacklog(services: Services, name: BacklogName): Promise<void> {
  return putItems(services, [toItem(keyOf(name), { openedAt: services.clock.now() }, {})]);
}

export function unlistBacklogs(services: Services, names: BacklogName[]): Promise<void> {
  return deleteItems(services, names.map(keyOf));
}

/** In the order of their tags. */
export async function readBacklogList(
  services: Services,
  projectId: string,
  { afterTag, limit }: { afterTag?: string; limit: number },
): Promise<ListedBacklog[]> {
  // `$` sorts after `#`, and before every character of a tag.
  const sortKey: Query["sortKey"] = [">", afterTag === undefined ? undefined : `${afterTag}$`];
  const items = await queryItems(services, { partition: partitionOf(projectId), sortKey, limit });
  return items.map((item) => {
    const [tag = "", id = ""] = item.sk.split("#");
    return { projectId, tag, id, openedAt: fromItem<ListedBacklog>(item).openedAt };
  });
}
