import type { Limits } from "../rules/policy-resolution.ts";
import { TRIGGERS_PER_MESSAGE } from "../wake-ups/message.ts";

/** How a gate's room is divided among helpers. A share waits until there is room for all of it. */

/** Larger shares waste more room, and smaller ones crowd the gate. */
const SHARES_PER_LIMIT = 6;
export const SMALLEST_FULL_SHARE = 30;

/** The first of a share waits this long at most for its last. */
const WIDEST_SHARE_MS = 250;

export interface Share<T> {
  rows: T[];
  at: number;
}

export function fullShareUnder({ windows, maxConcurrent = Infinity }: Limits): number {
  const lowest = Math.min(maxConcurrent, ...windows.map(({ limit }) => limit));
  return Math.max(SMALLEST_FULL_SHARE, Math.min(Math.ceil(lowest / SHARES_PER_LIMIT), TRIGGERS_PER_MESSAGE));
}

/** `times` says when each row has room, in order. */
export function inShares<T>(rows: T[], times: number[], fullShare: number): Share<T>[] {
  const size = Math.ceil(rows.length / Math.ceil(rows.length / fullShare));
  const shares: Share<T>[] = [];
  let openedAt = 0;
  for (const [n, row] of rows.entries()) {
    const at = times[n] ?? Infinity;
    const last = shares.at(-1);
    if (last && last.rows.length < size && at - openedAt <= WIDEST_SHARE_MS) {
      last.rows.push(row);
      last.at = at;
    } else {
      shares.push({ rows: [row], at });
      openedAt = at;
    }
  }
  return shares;
}
