import { withTicketSpent } from "../model/follow-ups.ts";
import { CLOCK_SKEW_MS } from "../model/gate.ts";
import { acceptanceOf, type Ticket, ticketPosition } from "../model/ticket.ts";
import { isPending, type TriggerRecord } from "../model/trigger.ts";
import { orderedAmong } from "../projects/ordered-tags.ts";
import { startOfSecond } from "../rules/durations.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { newId } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { mayHaveLanded } from "../store/items.ts";
import { deleteTicketRows, writeTicketRows } from "../store/tickets.ts";

/** What decides a new ticket's position. By default: the trigger's own time, and accepted now. */
export interface Acceptance {
  at?: number;
  id?: string;
}

/** Behind all that were due and accepted by then, and among those of one moment by `sequence`. */
export function acceptedAt({ random }: Services, time: number, sequence: number): Acceptance {
  return { at: startOfSecond(time), id: newId(time, random, sequence) };
}

/**
 * Saves a trigger that was created, edited or replayed, with the ticket that its ordered tags call for.
 * It keeps the one it has, unless its time or those tags have changed. Throws `LostRace`.
 */
export async function withTicket<T extends TriggerRecord>(
  services: Services,
  trigger: T,
  acceptance: Acceptance,
  save: (trigger: T) => Promise<T>,
): Promise<T> {
  if (!isPending(trigger)) return save(trigger);
  const { projectId, scheduledAt, ticket: old } = trigger;
  const now = services.clock.now();
  const tags = await orderedAmong(services, projectId, trigger.definition.tags);
  if (tags.length === 0) return save(old ? { ...trigger, ...withTicketSpent(trigger) } : trigger);
  const kept = old?.scheduledAt === scheduledAt ? old : undefined;
  if (kept?.tags.join() === tags.join()) return save(trigger);

  const { at = scheduledAt, id = newId(now, services.random) } = kept ? acceptanceOf(kept) : acceptance;
  const ticket: Ticket = {
    tags,
    scheduledAt,
    position: ticketPosition(at, id, randomToken(services.random)),
  };
  await writeTicketRows(services, projectId, [ticket], trigger.id);
  const saved = await save({ ...trigger, ...withTicketSpent(trigger), ticket }).catch(async (error) => {
    if (!mayHaveLanded(error)) await deleteTicketRows(services, projectId, [ticket]);
    throw error;
  });
  // Then a call that follows the reply gets a later id, by any function's clock.
  await sleepUntil(services.clock, now + CLOCK_SKEW_MS + 1);
  return saved;
}
