import { startOfSecond } from "../rules/durations.ts";
import { compareText } from "../runtime/collections.ts";
import { idPrefixAt, timeOfId } from "../runtime/ids.ts";
import { sortableTime } from "./stored.ts";

/** Where a trigger stands among others, in a line and in the order of an `ordered` tag. */
export interface Rank {
  /** An ordered trigger that has been claimed stays first, whatever is scheduled before it. */
  hasBegun?: true;
  dueAt: number;
  headStartMs?: number;
  /** Among triggers that a shift or replay brought to one second: the times that it stood by before, latest first. */
  formerTimes?: number[];
  /** Its id, which sorts by acceptance. */
  acceptance: string;
}

declare const IS_RANK_KEY: unique symbol;

/** A rank as text that sorts as ranks do. */
export type RankKey = string & { [IS_RANK_KEY]: true };

/** Enough of an id to sort by. A rank can outlast its trigger at a gate, and must not name an erased one. */
const ACCEPTANCE_CHARACTERS = 28;

/** Keeps a key far below DynamoDB's 1,024 bytes. */
const MOST_FORMER_TIMES = 16;

/** A former time is written as the start of an id, so that it counts as an acceptance at that time. */
export function rankKey({ hasBegun, dueAt, headStartMs = 0, formerTimes = [], acceptance }: Rank): RankKey {
  const ties = [...formerTimes.map(idPrefixAt), acceptance.slice(0, ACCEPTANCE_CHARACTERS)];
  return `${sortableTime(hasBegun ? 0 : dueAt - headStartMs)}#${ties.join("+")}` as RankKey;
}

/** The rank that a key, or a position that starts with one, sorts by. */
export function rankFromKey(key: string): Rank {
  const [time, tie = ""] = key.split(/[#!]/);
  const ties = tie.split("+");
  const acceptance = ties.pop() ?? "";
  return { dueAt: Number(time), formerTimes: ties.length > 0 ? ties.map(timeOfId) : undefined, acceptance };
}

export function compareRanks(a: Rank, b: Rank): number {
  return compareText(rankKey(a), rankKey(b));
}

/**
 * Moves a rank to a second that others may be moved to as well. They keep their order among themselves,
 * and stand ahead of any trigger that is accepted for that second after `now`.
 */
export function gatheredAt(rank: Rank, time: number, now: number): Rank {
  const formerTimes = [...(rank.dueAt > now ? [now] : []), rank.dueAt, ...(rank.formerTimes ?? [])];
  // Triggers that were moved together that often have the same times in the middle.
  formerTimes.splice(2, Math.max(0, formerTimes.length - MOST_FORMER_TIMES));
  return { dueAt: startOfSecond(time), formerTimes, acceptance: rank.acceptance };
}

/** Behind all that were due and accepted by `now`. */
export function atTheBack(rank: Rank, now: number): Rank {
  const formerTimes = [now, rank.dueAt, ...(rank.formerTimes ?? [])];
  return { dueAt: startOfSecond(now), formerTimes, acceptance: rank.acceptance };
}
