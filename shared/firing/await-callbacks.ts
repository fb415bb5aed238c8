import { callbackIdOf, LOOK_AT_CALLBACKS_MS, secondCallbackIdOf } from "../model/callback.ts";
import { followUpsOf, owes, owing, without, withTicketSpent } from "../model/follow-ups.ts";
import { attentionAt, type DeliveryRecord, isUnfinished } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { readTriggers, saveTrigger } from "../store/triggers.ts";

/**
 * Spends the ticket that an ended trigger has kept, once all its callbacks have ended too. The trigger and each
 * callback come here after their own write, so the last of them sees the others'. Throws `LostRace`.
 */
export async function withCallbacksAwaited(
  services: Services,
  trigger: DeliveryRecord,
): Promise<DeliveryRecord> {
  const waits = followUpsOf(trigger, "await-callbacks");
  if (waits.length === 0 || owes(trigger, "callback")) return trigger;
  const rest = { ...trigger, ...without(trigger, waits) };
  // A replay has taken the ticket over.
  if (trigger.status !== "completed") return saveTrigger(services, rest);

  const ids = Array.from({ length: trigger.turn }, (_, earlier) => callbackIdOf(trigger.id, earlier + 1));
  const callbacks = await readTriggers(services, trigger.projectId, [...ids, ...ids.map(secondCallbackIdOf)]);
  const nextSteps = callbacks.filter(isUnfinished).map((callback) => attentionAt(callback) ?? 0);
  if (nextSteps.length === 0) return saveTrigger(services, { ...rest, ...withTicketSpent(rest) });
  const now = services.clock.now();
  if (waits.every(({ at = now }) => at > now)) return trigger;
  const at = Math.max(now, Math.min(...nextSteps)) + LOOK_AT_CALLBACKS_MS;
  return saveTrigger(services, { ...rest, ...owing(rest, { kind: "await-callbacks", at }) });
}
