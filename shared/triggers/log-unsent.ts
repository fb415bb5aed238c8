import type { TriggerRecord } from "../model/trigger.ts";
import { isoTime } from "../rules/durations.ts";
import type { Services } from "../runtime/services.ts";
import { maskUrl } from "../sending/target-url.ts";
import { skipReasonOf } from "./views.ts";

/** A trigger that has just been skipped or has expired makes no attempt, so nothing else would log it. */
export function logUnsent({ log }: Services, trigger: TriggerRecord): void {
  if (trigger.status !== "skipped" && trigger.status !== "expired") return;
  const { projectId, id, status, scheduledAt, expiresAt = scheduledAt, definition } = trigger;
  log.info(`Trigger ${status}`, {
    projectId,
    triggerId: id,
    method: definition.method,
    url: maskUrl(definition.url),
    result: status,
    reason:
      status === "expired"
        ? `It expired at ${isoTime(expiresAt)}`
        : (skipReasonOf(trigger) ?? `Its time, ${isoTime(scheduledAt)}, had passed`),
  });
}
