import { isIndexed } from "../migrations/index-old-triggers.ts";
import type { TriggerStatus } from "../model/statuses.ts";
import { patternPrefix } from "../rules/tags.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { pendingListing } from "../store/pending-index.ts";
import type { Listing } from "../store/queries.ts";
import { tagListing } from "../store/tag-rows.ts";
import { LISTINGS, readIdsIfFew } from "../store/trigger-lists.ts";
import { PENDING_STATUSES, type TriggerFilter, wantedOutcomeOf } from "./filter.ts";

/** Each listing here holds every trigger that the filter matches, and perhaps others. */

/** A listing of at most this many is read whole and sorted in memory, so it can serve any order. */
const FEW = 1000;

/** A queued trigger is due, or about to be: an attempt keeps a second from the one before. */
const QUEUED_WITHIN_MS = 5000;

const INDEXED_STATUSES: readonly TriggerStatus[] = [...PENDING_STATUSES, "active", "paused"];

export function listingByName(projectId: string, filter: TriggerFilter): Listing | undefined {
  const { customKey, recurringId } = filter;
  if (customKey !== undefined) return LISTINGS.owners(projectId, customKey);
  return recurringId === undefined ? undefined : LISTINGS.instances(projectId, recurringId);
}

export function listingByTag(projectId: string, { tag }: TriggerFilter): Listing | undefined {
  return tag === undefined || patternPrefix(tag) !== undefined ? undefined : tagListing(projectId, tag);
}

/** The only one that is sorted by due time. */
export function listingByStatus(projectId: string, filter: TriggerFilter, now: number): Listing | undefined {
  const { statuses, until = Infinity } = filter;
  if (!statuses?.every((status) => INDEXED_STATUSES.includes(status))) return undefined;
  const queuedBy = now + QUEUED_WITHIN_MS;
  return pendingListing(projectId, {
    ...(statuses.includes("queued") && { first: queuedBy }),
    ...(statuses.includes("registered") && { first: Math.max(until, queuedBy) }),
    ...(statuses.includes("retrying") && { retrying: Infinity }),
    ...((statuses.includes("active") || statuses.includes("paused")) && { recurring: Infinity }),
  });
}

/** The ids in the first of these listings that has few. */
export async function readFewIds(
  services: Services,
  listings: (Listing | undefined)[],
): Promise<string[] | undefined> {
  for (const listing of listings) {
    const ids = listing && (await readIdsIfFew(services, listing, FEW));
    if (ids) return ids;
  }
  return undefined;
}

/** The narrowest that is known to hold all the matches: a listing that is newest first, or some ids. */
export async function chooseCandidates(
  services: Services,
  projectId: string,
  filter: TriggerFilter,
): Promise<Listing | string[]> {
  const byTag = listingByTag(projectId, filter);
  if (filter.staysInTag) {
    if (byTag && (await isIndexed(services, projectId))) return byTag;
    throw new ApiError(
      "Unavailable",
      "An upgrade is still indexing this project's triggers. Try again later",
    );
  }
  const byName = listingByName(projectId, filter);
  if (byName) return byName;
  const byOutcome = wantedOutcomeOf(filter) === "failed" ? LISTINGS.failed(projectId) : undefined;
  const byStatus = listingByStatus(projectId, filter, services.clock.now());
  if (!(byTag || byStatus) || !(await isIndexed(services, projectId)))
    return byOutcome ?? LISTINGS.all(projectId);
  const few = (byOutcome || byStatus) && (await readFewIds(services, [byTag, byStatus]));
  return few ?? byOutcome ?? byTag ?? LISTINGS.all(projectId);
}
