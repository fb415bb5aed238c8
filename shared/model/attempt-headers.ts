import type { HeaderList } from "../rules/trigger-input.ts";
import { ackUrlOf } from "./job.ts";
import type { DeliveryRecord } from "./trigger.ts";

/** What a request tells its target of its trigger and its attempt. A callback's body says all that. */
export function attemptHeaders({ id, kind, execution, run, scheduledAt }: DeliveryRecord): HeaderList {
  if (kind === "callback") return [];
  return [
    ["Duecall-Trigger-Id", id],
    ["Duecall-Attempt", String(execution?.attemptNumber)],
    ["Duecall-Scheduled-At", new Date(run?.at ?? scheduledAt).toISOString()],
  ];
}

/** The timeout tells the worker how often to send a heartbeat. */
export function ackHeaders(running: DeliveryRecord, apiUrl: () => string): HeaderList {
  const job = running.lease?.job;
  if (!job) return [];
  return [
    ["Duecall-Ack-Url", ackUrlOf(running, apiUrl())],
    ["Duecall-Ack-Timeout", String(job.timeoutSeconds)],
  ];
}
