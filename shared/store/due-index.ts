import type { Services } from "../runtime/services.ts";
import type { Attributes, Item } from "./items.ts";
import { allShards, type Query, queryItems, shardOf } from "./queries.ts";

/**
 * Lanes are swept apart, so that a million overdue triggers cannot hide a dead lease. An attempt writes once to
 * `triggers` and twice to `leases`, so these shards take 16,000 a second: more than a table's default quota does.
 */
const SHARDS_BY_LANE = {
  /** Triggers for which a wake-up was sent. */
  triggers: 16,
  /** Running attempts, and gates, for which none was sent because someone is expected back first. */
  leases: 32,
  /** Gates, handovers and policy changes for which a wake-up was sent. */
  gates: 4,
  /** Blobs and custom keys, which live as long as the item they belong to. */
  cleanup: 4,
} as const;

export type Lane = keyof typeof SHARDS_BY_LANE;

export interface Due {
  lane: Lane;
  at: number;
}

export interface DueEntry extends Item {
  dueAt: number;
}

export function dueAttributes(due: Due | undefined, pk: string): Attributes {
  return due ? { duePk: shardOf(due.lane, SHARDS_BY_LANE[due.lane], pk), dueAt: due.at } : {};
}

export function shardsOf(lane: Lane): string[] {
  return allShards(lane, SHARDS_BY_LANE[lane]);
}

/** Earliest first. */
export async function queryDue(
  services: Services,
  shard: string,
  query: Pick<Query, "sortKey" | "limit" | "resumeAfter">,
): Promise<DueEntry[]> {
  return (await queryItems(services, { index: "due", partition: shard, ...query })) as DueEntry[];
}

export type DueSubject =
  | { kind: "trigger"; projectId: string; id: string }
  | { kind: "gate"; projectId: string; tag: string }
  | { kind: "handover"; projectId: string; id: string }
  | { kind: "config"; projectId: string };

/** What an entry of the first three lanes stands for. */
export function subjectOf(entry: DueEntry): DueSubject {
  const [type, projectId = "", name = ""] = entry.pk.split("#");
  if (type === "T") return { kind: "trigger", projectId, id: name };
  if (type === "O") return { kind: "handover", projectId, id: name };
  return type === "G" ? { kind: "gate", projectId, tag: name } : { kind: "config", projectId };
}
