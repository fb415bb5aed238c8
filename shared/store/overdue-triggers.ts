import { isPending, type PendingRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { pendingListing } from "./pending-index.ts";
import { readProjectIds } from "./projects.ts";
import { readListedTriggers } from "./trigger-lists.ts";

const PAGE_SIZE = 200;

export interface OverdueCursor {
  projectId: string;
  after?: string;
}

/**
 * One page of the pending triggers of all projects that were due by a time, those that wait in a line included.
 * A page may be empty; only a missing cursor means the end.
 */
export async function pageOverdueTriggers(
  services: Services,
  { dueBy, cursor }: { dueBy: number; cursor?: OverdueCursor },
): Promise<{ triggers: PendingRecord[]; cursor?: OverdueCursor }> {
  const projectId = cursor?.projectId ?? (await readProjectIds(services, { limit: 1 }))[0];
  if (projectId === undefined) return { triggers: [] };
  const listing = pendingListing(projectId, { first: dueBy, retrying: dueBy });
  const page = await readListedTriggers(services, projectId, listing, {
    after: cursor?.after,
    limit: PAGE_SIZE,
  });
  const triggers = page.triggers.filter(isPending).filter(({ next }) => next.at <= dueBy);
  if (page.resumeAfter !== undefined) return { triggers, cursor: { projectId, after: page.resumeAfter } };
  const [next] = await readProjectIds(services, { after: projectId, limit: 1 });
  return { triggers, cursor: next === undefined ? undefined : { projectId: next } };
}
