import type { TriggerRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { saveWithBody } from "../store/bodies.ts";
import { saveTrigger } from "../store/triggers.ts";
import { withTicket } from "./issue-ticket.ts";
import { withHours } from "./keep-hours.ts";
import { withSkipNoted } from "./note-bad-news.ts";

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
  return withTicket(services, timed, (ticketed) =>
    bytes ? saveWithBody(services, ticketed, bytes) : saveTrigger(services, ticketed),
  );
}
