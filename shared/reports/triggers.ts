import { isUtf8 } from "node:buffer";
import type { Page } from "../contract/paging.ts";
import type { StoredRequest, Trigger } from "../contract/replies.ts";
import { isTag } from "../rules/tags.ts";
import { groupBy } from "../runtime/collections.ts";
import type { Services } from "../runtime/services.ts";
import { readBlob } from "../store/blobs.ts";
import { retryRaces } from "../store/races.ts";
import type { TriggerFilter } from "../triggers/filter.ts";
import { PENDING_STATUSES } from "../triggers/filter.ts";
import { requireTrigger } from "../triggers/find.ts";
import { scanTriggers } from "../triggers/scan.ts";
import { duePositionOf, scanByDueTime } from "../triggers/scan-by-due-time.ts";
import { triggerView } from "../triggers/views.ts";
import { collectPage, FILTERED_BATCH_SIZE } from "./collect-page.ts";
import { liveViewsOf } from "./live-views.ts";
import { pastRetention } from "./retention.ts";

/** Retention removes no trigger with one of these. */
const UNFINISHED: string[] = [...PENDING_STATUSES, "running", "active", "paused"];

export async function getTrigger(services: Services, projectId: string, id: string): Promise<Trigger> {
  const trigger = await requireTrigger(services, projectId, id);
  const [view = triggerView(trigger)] = await liveViewsOf(services, projectId, [trigger]);
  return view;
}

export function getStoredRequest(services: Services, projectId: string, id: string): Promise<StoredRequest> {
  return retryRaces(services, async () => {
    const { method, url, headers, body, callbackUrl } = (await requireTrigger(services, projectId, id))
      .definition;
    const bytes = await readBlob(services, body);
    const byName = groupBy(headers, ([name]) => name.toLowerCase());
    return {
      method,
      url,
      headers: Object.fromEntries(
        [...byName].map(([name, all]) => [name, all.map(([, value]) => value).join(", ")]),
      ),
      body: isUtf8(bytes) ? bytes.toString() : null,
      bodyBase64: bytes.toString("base64"),
      callbackUrl: callbackUrl ?? null,
    };
  });
}

/** Whether a listing of its own holds the matches and little else, so that a batch need be no larger than the page. */
function hasOwnListing(filter: TriggerFilter, isByDueTime: boolean): boolean {
  const given = Object.keys(filter).filter((name) => !(isByDueTime && name === "statuses"));
  if (given.length === 0) return true;
  if (isByDueTime || given.length > 1) return false;
  const { tag = "", customKey, recurringId, outcome } = filter;
  return isTag(tag) || Boolean(customKey ?? recurringId) || outcome === "failed";
}

export async function listTriggers(
  services: Services,
  projectId: string,
  filter: TriggerFilter,
  { limit, cursor, isByDueTime }: Page & { isByDueTime: boolean },
): Promise<{ triggers: Trigger[]; nextCursor: string | null; keptSince?: string }> {
  const pageSize = hasOwnListing(filter, isByDueTime) ? limit : FILTERED_BATCH_SIZE;
  const { found, nextCursor } = await (isByDueTime
    ? collectPage(scanByDueTime(services, projectId, filter, { cursor, pageSize }), limit, duePositionOf)
    : collectPage(scanTriggers(services, projectId, filter, cursor, pageSize), limit, ({ id }) => id));
  const isAllUnfinished = isByDueTime || filter.statuses?.every((status) => UNFINISHED.includes(status));
  return {
    triggers: await liveViewsOf(services, projectId, found),
    nextCursor,
    ...(!isAllUnfinished && pastRetention(services, projectId, filter.failedSince ?? filter.since)),
  };
}
