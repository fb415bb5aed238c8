import type { BadNews } from "../model/alert.ts";
import { sortableTime } from "../model/stored.ts";
import { DAY_MS } from "../rules/durations.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { deleteItems, putItems, readRecords } from "./batches.ts";
import { erasedWith } from "./erasures.ts";
import { soleItem, type TableKey, toItem, ttlAt } from "./items.ts";
import { allShards, queryRecords, shardOf } from "./queries.ts";

/** A target that is down makes a row for each request. */
const SHARDS = 8;
const KEPT_MS = 14 * DAY_MS;

const prefixOf = (projectId: string): string => `A#${projectId}#news`;

export const badNewsShards = (projectId: string): string[] => allShards(prefixOf(projectId), SHARDS);

export function badNewsKey(projectId: string, news: BadNews): TableKey {
  const name = news.kind === "hold" ? `hold#${news.tag}` : news.stamp;
  return { pk: shardOf(prefixOf(projectId), SHARDS, name), sk: `${sortableTime(news.at)}#${name}` };
}

export function putBadNews(services: Services, projectId: string, news: BadNews): Promise<void> {
  const ttl = ttlAt(services.clock.now() + KEPT_MS);
  const attributes = { ttl, ...(news.kind !== "hold" && erasedWith(projectId, news.triggerId)) };
  return putItems(services, [toItem(badNewsKey(projectId, news), news, attributes)]);
}

/** Oldest first. */
export function readBadNews(
  services: Services,
  shard: string,
  { before, resumeAfter, limit }: { before: number; resumeAfter?: TableKey; limit: number },
): Promise<BadNews[]> {
  return queryRecords(services, {
    partition: shard,
    sortKey: ["<", sortableTime(before)],
    resumeAfter,
    limit,
  });
}

/** News may be written any number of times, so each piece that has been counted leaves a tombstone. */
const tombstoneOf = ({ pk, sk }: TableKey): TableKey => soleItem(`Z#${digest(pk, sk)}`);

export async function readUncounted(
  services: Services,
  projectId: string,
  rows: BadNews[],
): Promise<BadNews[]> {
  const keys = rows.map((row) => tombstoneOf(badNewsKey(projectId, row)));
  const tombstones = await readRecords(services, keys);
  return rows.filter((_, at) => !tombstones[at]);
}

/** What is left to do once rows have been counted. Safe to repeat. */
export async function retireBadNews(services: Services, keys: TableKey[]): Promise<void> {
  const ttl = ttlAt(services.clock.now() + KEPT_MS);
  const tombstones = keys.map((key) => toItem(tombstoneOf(key), {}, { ttl }));
  await putItems(services, tombstones);
  await deleteItems(services, keys);
}
