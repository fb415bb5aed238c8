import { MINUTE_MS } from "../rules/durations.ts";
import { type Earmark, type Gate, withBacklog } from "./gate.ts";

/** Only the drainer heeds earmarks. Limits do not depend on them, since a helper reserves as anyone does. */

/** Lambda drops an invocation that has not started by then. */
const LAPSED_KEPT_MS = MINUTE_MS;

const earmarksOf = ({ backlog }: Gate): Earmark[] => backlog?.earmarks ?? [];

export function openEarmarks(gate: Gate, now: number): Earmark[] {
  return earmarksOf(gate).filter(({ until }) => until > now);
}

/** Lambda is out of concurrency or loses messages, so more helpers would only leave more waiters in transit. */
export function isHelperOverdue(gate: Gate, now: number): boolean {
  return earmarksOf(gate).some(({ until }) => until <= now && now < until + LAPSED_KEPT_MS);
}

export function withEarmarks(gate: Gate, added: Earmark[], now: number): Gate {
  const kept = earmarksOf(gate).filter(({ until }) => now < until + LAPSED_KEPT_MS);
  return withBacklog(gate, { earmarks: [...kept, ...added] });
}

export function withoutEarmark(gate: Gate, id: string): Gate {
  const earmarks = earmarksOf(gate).filter((earmark) => earmark.id !== id);
  return withBacklog(gate, { earmarks: earmarks.length > 0 ? earmarks : undefined });
}
