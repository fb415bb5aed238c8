import { atTheBack, type Rank, rankFromKey, rankKey } from "./rank.ts";

/**
 * A trigger's standing in the order of its `ordered` tags, which it keeps through its retries.
 * Each of the tags lists its tickets by position, so all executors agree on who is next.
 */
export interface Ticket {
  tags: string[];
  /** Its rank's key, its trigger's id and a token. Never issued twice. */
  position: string;
  /** From its first claim on. */
  hasBegun?: true;
}

/** What of a trigger decides its order. */
export interface Ordered {
  id: string;
  scheduledAt: number;
  ticket?: Ticket;
  /** Where a shift has left it. */
  shiftedRank?: Rank;
  /** When its last replay was asked for. Another replay starts from the rank that it had before that. */
  replayedAt?: number;
}

/** By `scheduledAt` and then by first acceptance, unless a shift or a replay has moved it. */
export function orderRankOf({ id, scheduledAt, ticket, shiftedRank, replayedAt }: Ordered): Rank {
  if (ticket) return rankFromKey(ticket.position);
  const rank = shiftedRank ?? { dueAt: scheduledAt, acceptance: id };
  return replayedAt === undefined ? rank : atTheBack(rank, replayedAt);
}

/** The key of a row that stands by this rank. */
export function positionAt(rank: Rank, triggerId: string, token: string): string {
  return `${rankKey(rank)}#${triggerId}#${token}`;
}

/** Stands for a position in a gate, without naming its trigger. */
export function shortPosition(position: string): string {
  return `${rankKey(rankFromKey(position))}#${position.split("#").at(-1)}`;
}
