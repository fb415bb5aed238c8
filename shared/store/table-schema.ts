/** The one table, defined once for the CDK stack and the local engines. */

export const TABLE_KEYS = { partitionKey: "pk", sortKey: "sk" } as const;

/** Epoch seconds. */
export const TTL_ATTRIBUTE = "ttl";

/** Every index is global, sparse and keys-only. Partition keys are strings. */
export const INDEXES = {
  /** Whatever needs attention, by when. */
  due: { partitionKey: "duePk", sortKey: "dueAt", sortKeyType: "N" },
  triggers: { partitionKey: "triggersPk", sortKey: "order", sortKeyType: "S" },
  failed: { partitionKey: "failedPk", sortKey: "order", sortKeyType: "S" },
  /** A recurring trigger's instances, a custom key's owners, a trigger's bodies and places, all projects, and gates by their oldest waiter. */
  related: { partitionKey: "relatedPk", sortKey: "order", sortKeyType: "S" },
  executions: { partitionKey: "executionsPk", sortKey: "started", sortKeyType: "S" },
  deadLetters: { partitionKey: "deadLettersPk", sortKey: "started", sortKeyType: "S" },
  /** Each project's pending triggers, by due time. */
  pending: { partitionKey: "pendingPk", sortKey: "pendingAt", sortKeyType: "S" },
} as const;

export type IndexName = keyof typeof INDEXES;
