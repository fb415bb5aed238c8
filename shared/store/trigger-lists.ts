import type { TriggerRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { instancesPartition, ownersPartition, projectShards } from "./list-keys.ts";
import { type ListEntry, type Listing, type ListRange, queryListing } from "./queries.ts";
import { readTriggers, type TriggerName } from "./triggers.ts";

const listingOf = (index: Listing["index"], keys: string[]): Listing => ({
  index,
  partitions: keys.map((key) => ({ key })),
});

/** These list triggers newest first, as a tag's rows do. */
export const LISTINGS = {
  all: (projectId: string) => listingOf("triggers", projectShards(projectId)),
  failed: (projectId: string) => listingOf("failed", projectShards(projectId)),
  owners: (projectId: string, customKey: string) =>
    listingOf("related", [ownersPartition(projectId, customKey)]),
  instances: (projectId: string, recurringId: string) =>
    listingOf("related", [instancesPartition(projectId, recurringId)]),
};

/** Every listing of triggers is sorted by something that ends in their ids. */
const idOf = ({ position }: ListEntry): string => position.slice(position.lastIndexOf("#") + 1);

export interface ListedTrigger {
  trigger: TriggerRecord;
  position: string;
}

/** A page of triggers as they are now. A listing lags, so the caller must still filter them. */
export async function readListedTriggers(
  services: Services,
  projectId: string,
  listing: Listing,
  range: ListRange,
): Promise<{ listed: ListedTrigger[]; triggers: TriggerRecord[]; resumeAfter?: string }> {
  const { entries, resumeAfter } = await queryListing(services, listing, range);
  const triggers = await readTriggers(services, projectId, entries.map(idOf));
  const listed = entries.flatMap(({ position }, at) => {
    const trigger = triggers[at];
    return trigger ? [{ trigger, position }] : [];
  });
  return { listed, triggers: listed.map(({ trigger }) => trigger), resumeAfter };
}

/** One page of the instances that the index knows, newest first. */
export function readInstances(services: Services, { projectId, id }: TriggerName, after?: string) {
  return readListedTriggers(services, projectId, LISTINGS.instances(projectId, id), { after, limit: 500 });
}

/** The ids of all the triggers in a listing, unless it has more than `most`. */
export async function readIdsIfFew(
  services: Services,
  listing: Listing,
  most: number,
): Promise<string[] | undefined> {
  const { entries, resumeAfter } = await queryListing(services, listing, { limit: most });
  return resumeAfter === undefined ? [...new Set(entries.map(idOf))] : undefined;
}
