import { sentToOf } from "../model/sent-to.ts";
import type { DeliveryRecord, ExecutionRecord, SentTo, TriggerRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { putItems, readRecords } from "./batches.ts";
import { fromItem, isLive, retentionMs, type TableKey, toItem, ttlAt } from "./items.ts";
import { executionListAttributes, executionsShard, projectShards } from "./list-keys.ts";
import { type ListRange, queryItems, queryListing } from "./queries.ts";
import { readTrigger, readTriggers, type TriggerName } from "./triggers.ts";

/** An earlier attempt's row. A trigger's item has the same two for its latest attempt. */
interface StoredExecution {
  id: string;
  execution: ExecutionRecord;
}

/** With its trigger's id and names, and the URL and tags that the trigger had then. */
export interface ListedExecution extends StoredExecution {
  customKey?: string;
  definition: SentTo & { title?: string };
}

function listed({ id, customKey, definition }: TriggerRecord, execution: ExecutionRecord): ListedExecution {
  return {
    id,
    execution,
    customKey,
    definition: { ...sentToOf(execution, definition), title: definition.title },
  };
}

export const executionsPartition = ({ projectId, id }: TriggerName): string => `X#${projectId}#${id}`;
const sortKeyOf = (attemptNumber: number): string => String(attemptNumber).padStart(10, "0");

export function executionKey(trigger: TriggerName, attemptNumber: number): TableKey {
  return { pk: executionsPartition(trigger), sk: sortKeyOf(attemptNumber) };
}

/** Copies the latest attempt into a row of its own, before the next one takes its place in the trigger. */
export async function archiveExecution(services: Services, trigger: DeliveryRecord): Promise<void> {
  if (!trigger.execution || trigger.kind === "callback") return;
  const { id } = trigger;
  const execution = { ...trigger.execution, sentTo: sentToOf(trigger.execution, trigger.definition) };
  const key = executionKey(trigger, execution.attemptNumber);
  const ttl = ttlAt(services.clock.now() + retentionMs(services));
  await putItems(services, [
    toItem(key, { id, execution }, { ...executionListAttributes(trigger.projectId, execution), ttl }),
  ]);
}

/** Newest first. */
export async function readExecutionsOf(
  services: Services,
  trigger: TriggerRecord,
  { beforeAttempt, limit }: { beforeAttempt: number; limit: number },
): Promise<ListedExecution[]> {
  const latest = trigger.kind === "recurring" ? undefined : trigger.execution;
  if (!latest) return [];
  const executions = latest.attemptNumber < beforeAttempt ? [latest] : [];
  const archivedBefore = Math.min(beforeAttempt, latest.attemptNumber);
  if (archivedBefore > 1 && executions.length < limit) {
    const items = await queryItems(services, {
      partition: executionsPartition(trigger),
      sortKey: ["<", sortKeyOf(archivedBefore)],
      descending: true,
      limit: limit - executions.length,
    });
    const live = items.filter((item) => isLive(services, item));
    executions.push(...live.map((item) => fromItem<StoredExecution>(item).execution));
  }
  return executions.map((execution) => listed(trigger, execution));
}

/** By the index, which lags. `attemptNumber` is known for an execution that has a row of its own. */
export async function findTriggerOfExecution(
  services: Services,
  projectId: string,
  executionId: string,
): Promise<{ trigger: TriggerRecord; attemptNumber?: number } | undefined> {
  const partition = executionsShard(projectId, executionId);
  const [entry] = await queryItems(services, {
    index: "executions",
    partition,
    sortKey: [">=", executionId],
    limit: 1,
  });
  if (entry?.started !== executionId) return undefined;
  const trigger = await readTrigger(services, { projectId, id: entry.pk.split("#")[2] ?? "" });
  return trigger && { trigger, attemptNumber: Number(entry.sk) || undefined };
}

/** Down to the id `end`, if there is one. */
export async function readNewestExecutions(
  services: Services,
  { projectId, deadLetterOnly, end }: { projectId: string; deadLetterOnly: boolean; end?: string },
  range: ListRange,
): Promise<{ executions: ListedExecution[]; resumeAfter?: string }> {
  const index = deadLetterOnly ? "deadLetters" : "executions";
  const partitions = projectShards(projectId).map((key) => ({ key, end }));
  const { entries, resumeAfter } = await queryListing(services, { index, partitions }, range);
  const records = await readRecords<StoredExecution | TriggerRecord>(services, entries);
  const triggers = new Map<string, TriggerRecord | undefined>();
  // While an attempt moves to its own row it is indexed twice, or under a trigger that has moved on.
  const byId = new Map<string, StoredExecution>();
  for (const [at, record] of records.entries()) {
    if (!record || !("execution" in record) || !record.execution) continue;
    const { id, execution } = record;
    if ("definition" in record) triggers.set(id, record);
    if (execution.id === entries[at]?.position) byId.set(execution.id, { id, execution });
  }
  const unread = [...new Set([...byId.values()].map(({ id }) => id))].filter((id) => !triggers.has(id));
  for (const trigger of await readTriggers(services, projectId, unread))
    if (trigger) triggers.set(trigger.id, trigger);
  const executions = [...byId.values()].flatMap(({ id, execution }) => {
    const trigger = triggers.get(id);
    return trigger && !trigger.isErased ? [listed(trigger, execution)] : [];
  });
  return { executions, resumeAfter };
}
