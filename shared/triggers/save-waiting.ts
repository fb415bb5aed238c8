import { withDefinition } from "../model/sent-to.ts";
import type { TriggerRecord } from "../model/trigger.ts";
import { revised } from "../model/webhook-id.ts";
import type { Services } from "../runtime/services.ts";
import { hasBody } from "../store/bodies.ts";
import { saveWithTicket } from "./issue-ticket.ts";
import { withHours } from "./keep-hours.ts";
import { logUnsent } from "./log-unsent.ts";
import { withSkipNoted } from "./note-bad-news.ts";
import { removeOutdated } from "./remove-outdated.ts";

/**
 * Stores a trigger that was created, edited or replayed, with the time that its hours allow and the ticket that its
 * ordered tags call for. Without `bytes` it keeps its body. Throws `LostRace`.
 */
export async function saveWaiting<T extends TriggerRecord>(
  services: Services,
  trigger: T,
  bytes?: Buffer,
): Promise<T> {
  const timed = await withSkipNoted(services, await withHours(services, trigger));
  return saveWithTicket(services, timed, bytes);
}

/**
 * Stores an edit of any kind. Without `bytes` the trigger keeps its body. The caller brings a recurring trigger's
 * instance in line, and sends the wake-up. Throws `LostRace`.
 */
export async function saveEdit(
  services: Services,
  before: TriggerRecord,
  after: TriggerRecord,
  bytes?: Buffer,
): Promise<TriggerRecord> {
  const { body, bodySize } = before.definition;
  const isSameBody = bytes === undefined || (await hasBody(services, before.definition, bytes));
  const definition = { ...after.definition, body, bodySize };
  const edited = {
    ...(after.kind === "recurring"
      ? { ...after, definition }
      : withDefinition({ ...after, definition: before.definition }, definition)),
    ...revised(before, isSameBody),
    updatedAt: services.clock.now(),
  };
  const saved = await saveWaiting(services, edited, isSameBody ? undefined : bytes);
  if (saved.status !== before.status) logUnsent(services, saved);
  // The caller's wake-up returns a spent ticket too, and one of those serves a whole page of edits.
  await removeOutdated(services, before, { ...saved, followUps: undefined });
  return saved;
}
