import type { Gate } from "../model/gate.ts";
import { rankFromKey, rankKey } from "../model/rank.ts";
import { shortPosition, type Ticket } from "../model/ticket.ts";
import type { TriggerRecord } from "../model/trigger.ts";
import { SECOND_MS } from "../rules/durations.ts";
import { policyCovers } from "../rules/policy-resolution.ts";
import { BARRIER_MS, LEFT_BY_CRASH_MS, OLDER_TICKETS_MS } from "../rules/timings/order.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import type { ConfigHead } from "../store/configs.ts";
import {
  deleteTicketRows,
  readChangeRenewal,
  readTicketRowsBefore,
  type TicketRow,
} from "../store/tickets.ts";
import { readTrigger, readTriggers } from "../store/triggers.ts";

const FIRST_READ_ROWS = 2;
const LATER_READ_ROWS = 100;

function ticketOf(trigger: TriggerRecord | undefined): Ticket | undefined {
  return trigger?.kind === "recurring" ? undefined : trigger?.ticket;
}

/** The last trigger that the gate let through may be behind in order, if this one was scheduled after it began. */
async function isLaterOneUnderWay(services: Services, gate: Gate, { position }: Ticket): Promise<boolean> {
  const { projectId, lastTicket } = gate;
  if (!lastTicket || lastTicket <= shortPosition(position)) return false;
  const afterItsRank = `${rankKey(rankFromKey(lastTicket))}~`;
  const rows = await readTicketRowsBefore(services, gate, afterItsRank, LATER_READ_ROWS);
  const last = rows.find((row) => shortPosition(row.position) === lastTicket);
  if (!last?.triggerId) return false;
  const ticket = ticketOf(await readTrigger(services, { projectId, id: last.triggerId }));
  return ticket?.position === last.position && ticket.hasBegun === true;
}

/** For a row that is no valid ticket. Zero if it can go, and undefined if it may yet become one. */
async function rowBlocksUntil(
  services: Services,
  projectId: string,
  { triggerId, changeId, writtenAt }: TicketRow,
): Promise<number | undefined> {
  const now = services.clock.now();
  const renewedAt = changeId ? await readChangeRenewal(services, projectId, changeId) : writtenAt;
  if (renewedAt === undefined || renewedAt < now - LEFT_BY_CRASH_MS) return 0;
  if (triggerId !== undefined) return undefined;
  // The last call of a change tells only the gates that it has met itself, so the others look again, ever more rarely.
  const lookAt = changeId ? now + Math.max(SECOND_MS, now - writtenAt) : Infinity;
  return Math.min(renewedAt + BARRIER_MS, lookAt);
}

async function rowsBlockUntil(
  services: Services,
  { projectId, tag }: Gate,
  { position: own }: Ticket,
  rows: TicketRow[],
): Promise<number> {
  const named = rows.flatMap(({ triggerId }) => triggerId ?? []);
  // By its trigger's ticket, not by the row: an edit may have exchanged that for one with the same place.
  const tickets = (await readTriggers(services, projectId, named)).map(ticketOf);
  if (tickets.some((ticket) => ticket?.tags.includes(tag) && ticket.position < own)) return Infinity;
  const untils = await allFinished(rows.map((row) => rowBlocksUntil(services, projectId, row)));
  const outdated = rows
    .filter((_, at) => untils[at] === 0)
    .map(({ position }) => ({ tags: [tag], position }));
  await deleteTicketRows(services, projectId, outdated);
  return Math.max(0, ...untils.map((until) => until ?? 0));
}

/** From when the ticket is the next of the gate's tag. Infinity while a trigger ahead of it has yet to end. */
export async function nextInOrderAt(
  services: Services,
  { newlyOrdered = [] }: Pick<ConfigHead, "newlyOrdered">,
  gate: Gate,
  ticket: Ticket | undefined,
): Promise<number> {
  const ticketing = newlyOrdered.findLast(({ tag }) => policyCovers(tag, gate.tag));
  const ticketedBy = ticketing ? ticketing.since + OLDER_TICKETS_MS : 0;
  if (ticketedBy > services.clock.now()) return ticketedBy;
  if (!ticket || ticket.hasBegun) return 0;
  if (await isLaterOneUnderWay(services, gate, ticket)) return Infinity;
  let at = 0;
  let before: string | undefined = ticket.position;
  for (let limit = FIRST_READ_ROWS; before !== undefined && at < Infinity; limit = LATER_READ_ROWS) {
    const rows: TicketRow[] = await readTicketRowsBefore(services, gate, before, limit);
    at = Math.max(at, await rowsBlockUntil(services, gate, ticket, rows));
    before = rows[limit - 1]?.position;
  }
  return at;
}
