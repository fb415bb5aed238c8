import { GateSession } from "../limits/gate-session.ts";
import { spentTicketsOf } from "../model/follow-ups.ts";
import { type Gate, withLookAt } from "../model/gate.ts";
import { shortPosition, type Ticket } from "../model/ticket.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { deleteTicketRows, readTicketRowsBefore } from "../store/tickets.ts";
import { readTrigger } from "../store/triggers.ts";

/**
 * Whether a ticket ahead of these has yet to be returned. Its return will tell the gate, so that a cancel of
 * thousands does not have each of them race for it.
 */
async function isAnotherAhead(services: Services, gate: Gate, spent: Ticket[]): Promise<boolean> {
  const [first = ""] = spent
    .flatMap(({ tags, position }) => (tags.includes(gate.tag) ? position : []))
    .sort();
  const [row] = await readTicketRowsBefore(services, gate, first, 1);
  const ahead =
    row?.triggerId && (await readTrigger(services, { projectId: gate.projectId, id: row.triggerId }));
  if (!ahead || ahead.kind === "recurring") return false;
  return [ahead.ticket, ...spentTicketsOf(ahead)].some((ticket) => ticket?.position === row.position);
}

/**
 * Lets the next trigger of each ordered tag go. `look` gets the tags with waiters, whose gates the sweeper would
 * otherwise wake.
 */
export async function returnTickets(
  services: Services,
  projectId: string,
  spentTickets: Ticket[],
  look: (tag: string) => unknown,
): Promise<void> {
  const positions = spentTickets.map(({ position }) => shortPosition(position));
  const tellGate = async (tag: string): Promise<void> => {
    const hasWaiters = await new GateSession(services, projectId, tag).update(async (gate) => {
      const wasLast = positions.includes(gate.lastTicket ?? "");
      if (!wasLast && gate.backlog && (await isAnotherAhead(services, gate, spentTickets)))
        return { gate, result: false };
      const lastTicket = wasLast ? undefined : gate.lastTicket;
      return {
        gate: withLookAt({ ...gate, lastTicket }, services.clock.now()),
        result: Boolean(gate.backlog),
      };
    });
    if (hasWaiters) await look(tag);
  };
  await deleteTicketRows(services, projectId, spentTickets);
  await allFinished([...new Set(spentTickets.flatMap(({ tags }) => tags))].map(tellGate));
}
