import { sortableTime } from "./stored.ts";

/**
 * A trigger's standing in the order of its `ordered` tags. It gets one when it is scheduled, and keeps it through
 * its retries. Each of the tags lists its tickets by position, so all executors agree on who is next.
 */
export interface Ticket {
  tags: string[];
  /** Its time, then an id that sorts by acceptance, then a token. Never used twice. */
  position: string;
  /** The trigger's, when the ticket was issued. */
  scheduledAt: number;
  /** From its first claim on. A trigger that has begun stays next, whatever is scheduled before it. */
  hasBegun?: true;
}

export function ticketPosition(at: number, acceptanceId: string, token: string): string {
  return `${sortableTime(at)}#${acceptanceId}#${token}`;
}

/** A time, and enough of an id to tell triggers apart. What can outlast a trigger must not name an erased one. */
export const RANK_CHARACTERS = 42;

/** Stands for a position in a gate or a barrier. It sorts as that does, and just ahead of it. */
export function shortPosition(position: string): string {
  return position.slice(0, RANK_CHARACTERS) + position.slice(position.lastIndexOf("#"));
}

/** Where it stands in a line, so that whoever is next in order is also first there. */
export function rankOfTicket({ position, hasBegun }: Ticket): string {
  const rank = position.slice(0, position.lastIndexOf("#"));
  return hasBegun ? rank.replace(/^\d+/, sortableTime(0)) : rank;
}

export function acceptanceOf({ position }: Ticket): { at: number; id?: string } {
  const [at, id] = position.split("#");
  return { at: Number(at), id };
}
