import { DAY_MS } from "../rules/durations.ts";
import type { Limits } from "../rules/policy-resolution.ts";
import { sum } from "../runtime/collections.ts";
import { weightAt } from "./demand.ts";
import type { Gate } from "./gate.ts";
import { rankOf, ranksBehind } from "./line.ts";
import { type RankKey, rankKey } from "./rank.ts";
import type { Room } from "./room.ts";
import type { PendingRecord } from "./trigger.ts";

/** A gate can keep room for one request, its oldest, while that waits for its other gates. Later ones get the rest. */

/** Any gate keeps room for a wait as short as this. For a longer one, only a gate with as long a window does. */
const SHORT_WAIT_MS = 10_000;
/** For the other gate to get to the waiter. It doubles with each pass, since a fair gate's turn has no known length. */
const MARGIN_MS = { first: 2000, longest: 600_000 };

const lengthsOf = ({ windows }: Limits): number[] => windows.map(({ lengthMs }) => lengthMs);

/**
 * Until when a gate keeps room for a waiter, by the room at its other gates. Undefined where that would make this
 * tag wait for a pause, a hold, an order or a slower tag: of two gates that are only busy, one always keeps it.
 */
export function keptUntil(
  own: Limits,
  others: { limits: Limits; room: Room }[],
  passes: number,
  now: number,
): number | undefined {
  if (own.isOrdered || (own.fairBy && !others.some(({ limits }) => limits.fairBy))) return undefined;
  const openings = others.flatMap(({ room }) => (room.times.length === 0 ? [room.next] : []));
  const patienceMs = Math.max(SHORT_WAIT_MS, ...lengthsOf(own));
  const isWorthIt = openings.every(
    ({ at, isCertain, reason }) =>
      (reason === "throughput" || reason === "concurrency") &&
      (!isCertain ||
        (reason === "concurrency" && at === Infinity) ||
        at <= now + patienceMs + MARGIN_MS.first),
  );
  if (!isWorthIt) return undefined;
  // With more than two gates, each of the others may take a window to keep its room in turn.
  const inTurnMs =
    others.length > 1 ? sum(others.map(({ limits }) => lengthsOf(limits).sort((a, b) => a - b)[0] ?? 0)) : 0;
  const marginMs = Math.min(MARGIN_MS.first * 2 ** (passes - 1), MARGIN_MS.longest);
  // A slot that a job has is free at no known time.
  return (
    Math.max(now, ...openings.map(({ at }) => (at === Infinity ? now + DAY_MS : at))) + inTurnMs + marginMs
  );
}

export function keepingRoom(gate: Gate, trigger: PendingRecord, until: number): Gate {
  if (gate.kept && ranksBehind(trigger, gate.kept.rank)) return gate;
  const weight = weightAt(trigger.definition.weights, gate.tag);
  return { ...gate, kept: { rank: rankKey(rankOf(trigger)), weight, until } };
}

export function keepingNoRoomFor(gate: Gate, rank: RankKey): Gate {
  return gate.kept?.rank === rank ? { ...gate, kept: undefined } : gate;
}

/** The gate as applicants meet it. The first of them takes over any room that is kept, unless it ranks behind. */
export function openTo(gate: Gate, first: PendingRecord | undefined): Gate {
  return gate.kept && first && !ranksBehind(first, gate.kept.rank) ? { ...gate, kept: undefined } : gate;
}
