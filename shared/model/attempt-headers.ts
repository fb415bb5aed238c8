import type { HeaderList } from "../rules/trigger-input.ts";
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
