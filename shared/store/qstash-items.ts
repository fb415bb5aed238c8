import type { Versioned } from "../model/stored.ts";
import { DAY_MS } from "../rules/durations.ts";
import type { Services } from "../runtime/services.ts";
import { putItems } from "./batches.ts";
import { erasedWith } from "./erasures.ts";
import { deleteRecord, type Key, saveRecord, soleItem, toItem, ttlAt } from "./items.ts";
import { queryItems, queryRecords } from "./queries.ts";
import { reader } from "./records.ts";

/** What QStash's protocol stores besides triggers and policies. */

export interface UrlGroup extends Versioned {
  name: string;
  endpoints: { url: string; name?: string }[];
  createdAt: number;
  updatedAt: number;
}

/** The first of some publishes that count as one. Its message's id follows from this, so nothing here names it. */
export interface FirstPublish extends Versioned {
  now: number;
  seed: string;
  index: number;
}

const groupsOf = (projectId: string): string => `QG#${projectId}`;
const groupKey = (projectId: string, name: string): Key<UrlGroup> => ({ pk: groupsOf(projectId), sk: name });
const publishKey = (projectId: string, hash: string): Key<FirstPublish> =>
  soleItem(`QP#${projectId}#${hash}`);
const schedulesOf = (projectId: string): string => `QS#${projectId}`;
const MOST_LISTED = 100_000;

export const readUrlGroup = reader(groupKey);

export function readUrlGroups(services: Services, projectId: string): Promise<UrlGroup[]> {
  return queryRecords(services, { partition: groupsOf(projectId), limit: MOST_LISTED });
}

/** Removes a group that has no endpoint left. Throws `LostRace`. */
export async function saveUrlGroup(services: Services, projectId: string, group: UrlGroup): Promise<void> {
  const key = groupKey(projectId, group.name);
  await (group.endpoints.length > 0 ? saveRecord(services, key, group) : deleteRecord(services, key, group));
}

export const readFirstPublish = reader(publishKey);

/** Throws `LostRace` while an earlier one lasts. */
export function saveFirstPublish(
  services: Services,
  projectId: string,
  hash: string,
  { until, ...first }: FirstPublish & { until: number },
): Promise<FirstPublish> {
  return saveRecord(services, publishKey(projectId, hash), first, { ttl: ttlAt(until) });
}

/** Lists a schedule's trigger until the index surely does. */
export function noteNewSchedule(services: Services, projectId: string, triggerId: string): Promise<void> {
  const attributes = { ...erasedWith(projectId, triggerId), ttl: ttlAt(services.clock.now() + DAY_MS) };
  return putItems(services, [toItem({ pk: schedulesOf(projectId), sk: triggerId }, {}, attributes)]);
}

export async function readNewScheduleIds(services: Services, projectId: string): Promise<string[]> {
  const items = await queryItems(services, { partition: schedulesOf(projectId), limit: MOST_LISTED });
  return items.map(({ sk }) => sk);
}
