import { type DeliveryRecord, type ExecutionRecord, isSuccess } from "../../../shared/model/trigger.ts";
import { publishedAtOf } from "../../../shared/triggers/qstash-callbacks.ts";

export const STATES = [
  "CREATED",
  "ACTIVE",
  "DELIVERED",
  "ERROR",
  "RETRY",
  "FAILED",
  "CANCEL_REQUESTED",
  "CANCELED",
] as const;

export interface LogEntry {
  time: number;
  state: (typeof STATES)[number];
  nextDeliveryTime?: number;
  /** The attempt whose failure it tells of. */
  failure?: ExecutionRecord;
}

/** No log is stored: each change of state follows from the trigger and its executions. Both are newest first. */
export function logEntriesOf(message: DeliveryRecord, executions: ExecutionRecord[]): LogEntry[] {
  const entries: LogEntry[] = [{ time: publishedAtOf(message), state: "CREATED" }];
  const inOrder = executions.toReversed();
  for (const [at, execution] of inOrder.entries()) {
    const { startedAt, endedAt: time } = execution;
    entries.push({ time: startedAt, state: "ACTIVE" });
    if (time === undefined) continue;
    if (isSuccess(execution)) {
      entries.push({ time, state: "DELIVERED" });
      continue;
    }
    const nextDeliveryTime = inOrder[at + 1]?.dueAt ?? message.next?.at;
    entries.push({ time, state: "ERROR", failure: execution });
    if (execution.isDeadLetter) entries.push({ time, state: "FAILED", failure: execution });
    else if (nextDeliveryTime !== undefined) entries.push({ time, state: "RETRY", nextDeliveryTime });
  }
  const { status, lease, updatedAt: time } = message;
  if (status === "cancelled" || lease?.isCancelled) entries.push({ time, state: "CANCEL_REQUESTED" });
  if (status === "cancelled" || status === "expired") entries.push({ time, state: "CANCELED" });
  return entries.reverse();
}
