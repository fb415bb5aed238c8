import type { TriggerRecord } from "../model/trigger.ts";
import { LEAVES_WITHIN_MS } from "../rules/timings/attempts.ts";
import { sleepUntil } from "../runtime/clock.ts";
import type { Services } from "../runtime/services.ts";

/**
 * An attempt is claimed a moment before its time, and its executor does not read the trigger again. So a call that
 * stops a trigger answers only once such a request has left.
 */

/** For a trigger as it was before it was cancelled or erased. */
export async function awaitClaimedRequest({ clock }: Services, trigger: TriggerRecord): Promise<void> {
  if (trigger.kind !== "recurring" && trigger.lease && trigger.execution)
    await sleepUntil(clock, trigger.execution.startedAt + LEAVES_WITHIN_MS);
}
