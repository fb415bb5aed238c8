import type { ExecutionRecord, TriggerRecord } from "../model/trigger.ts";
import { digest } from "../runtime/ids.ts";
import type { Attributes } from "./items.ts";
import { allShards, shardOf } from "./queries.ts";

/** The keys of the list indexes. They never change during an item's life, so each entry is written once. */

const LIST_SHARDS = 16;

export function projectShards(projectId: string): string[] {
  return allShards(projectId, LIST_SHARDS);
}

export function instancesPartition(projectId: string, recurringId: string): string {
  return `instances#${projectId}#${recurringId}`;
}

export function ownersPartition(projectId: string, customKey: string): string {
  return `holders#${digest(projectId, customKey)}`;
}

function relatedPartition(trigger: TriggerRecord): string | undefined {
  if (trigger.customKey !== undefined) return ownersPartition(trigger.projectId, trigger.customKey);
  if (trigger.kind !== "recurring" && trigger.run)
    return instancesPartition(trigger.projectId, trigger.run.recurringId);
  return undefined;
}

export function triggerListAttributes(trigger: TriggerRecord, hasFailed: boolean): Attributes {
  const shard = shardOf(trigger.projectId, LIST_SHARDS, trigger.id);
  return {
    order: trigger.id,
    triggersPk: shard,
    failedPk: hasFailed ? shard : undefined,
    relatedPk: relatedPartition(trigger),
  };
}

export function executionsShard(projectId: string, executionId: string): string {
  return shardOf(projectId, LIST_SHARDS, executionId);
}

export function executionListAttributes(projectId: string, execution: ExecutionRecord): Attributes {
  const shard = executionsShard(projectId, execution.id);
  return {
    started: execution.id,
    executionsPk: shard,
    deadLettersPk: execution.isDeadLetter ? shard : undefined,
  };
}
