import { owing, withTicketSpent } from "../model/follow-ups.ts";
import { orderRankOf, positionAt } from "../model/ticket.ts";
import { type DeliveryRecord, isUnfinished, type TriggerRecord } from "../model/trigger.ts";
import { orderedAmong } from "../projects/policies-for-calls.ts";
import { CLOCK_SKEW_MS } from "../rules/timings/gates.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { timeOfId } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { saveWithBody } from "../store/bodies.ts";
import { mayHaveLanded } from "../store/races.ts";
import { deleteTicketRows, writeTicketRows } from "../store/tickets.ts";
import { saveTrigger } from "../store/triggers.ts";

/** It keeps its position, and has begun if it had. */
function withTicketOnlyFor<T extends DeliveryRecord>(trigger: T, tags: string[]): T {
  const { ticket } = trigger;
  if (!ticket || ticket.tags.length === tags.length) return trigger;
  const spent = { ...ticket, tags: ticket.tags.filter((tag) => !tags.includes(tag)) };
  return {
    ...trigger,
    ...owing(trigger, { kind: "ticket", ticket: spent }),
    ticket: tags.length > 0 ? { ...ticket, tags } : undefined,
  };
}

/** Saves a trigger that was created, edited or replayed, with the ticket that its ordered tags call for. Throws `LostRace`. */
export async function saveWithTicket<T extends TriggerRecord>(
  services: Services,
  trigger: T,
  bytes?: Buffer,
): Promise<T> {
  const save = (ticketed: T): Promise<T> =>
    bytes ? saveWithBody(services, ticketed, bytes) : saveTrigger(services, ticketed);
  if (!isUnfinished(trigger)) return save(trigger);
  const { projectId, id: triggerId, replayedAt } = trigger;
  const tags = await orderedAmong(services, projectId, trigger.definition.tags);
  if (tags.every((tag) => trigger.ticket?.tags.includes(tag))) return save(withTicketOnlyFor(trigger, tags));

  const ticket = {
    tags,
    position: positionAt(orderRankOf(trigger), triggerId, randomToken(services.random)),
  };
  await writeTicketRows(services, projectId, [ticket], { triggerId });
  const saved = await save({ ...trigger, ...withTicketSpent(trigger), ticket }).catch(async (error) => {
    if (!mayHaveLanded(error)) await deleteTicketRows(services, projectId, [ticket]);
    throw error;
  });
  // Then a call that follows the reply is accepted later, by any function's clock.
  const acceptedAt = Math.min(replayedAt ?? timeOfId(triggerId), services.clock.now());
  await sleepUntil(services.clock, acceptedAt + CLOCK_SKEW_MS + 1);
  return saved;
}
