import { capOf, type Limits } from "../rules/policy-resolution.ts";
import { SEND_WITHIN_MS } from "../rules/timings/gates.ts";
import { sum } from "../runtime/collections.ts";
import type { Demand } from "./demand.ts";
import { type Gate, poolFor, type Report, withReserved } from "./gate.ts";
import { holdUnder, type Probe, type Probing, probing } from "./hold.ts";
import { shortPosition } from "./ticket.ts";

/** What an executor asks of a gate in one write. */
export interface Application {
  limits: Limits;
  demands: Demand[];
  /** How long the requests can be in flight. */
  longestFlightMs: number;
}

/** The terms on which the first of the demands may go. */
export interface PermitTerms {
  /** When each of them may leave. */
  times: number[];
  sendBy: number;
  /** Set if their slots are in a pool instead of the executor's account. */
  poolId?: string;
  /** Set if the tag is held, and the one request is its probe. */
  probe?: Probe;
  probing?: Probing;
}

/** Enters at the gate the requests that it has room for. */
export function withPermits(
  { gate: before, times }: { gate: Gate; times: number[] },
  { limits, demands, longestFlightMs }: Application,
  { id, startCount }: Pick<Report, "id" | "startCount">,
  probeId: string,
  now: number,
): { gate: Gate; terms: PermitTerms } {
  const slots = times.length;
  const sendBy = now + SEND_WITHIN_MS;
  const until = sendBy + longestFlightMs;
  const unsent = sum(demands.slice(0, slots).map(({ weight }) => weight));
  const pool = capOf(limits) === undefined ? poolFor(before, until) : undefined;
  let gate = withReserved(before, {
    id,
    slots: pool ? 0 : slots,
    until,
    unsent,
    sendBy,
    reported: startCount,
  });
  if (pool) gate = withReserved(gate, { ...pool, slots });

  const ticket = limits.isOrdered && demands[0]?.ticket;
  if (ticket) gate = { ...gate, lastTicket: shortPosition(ticket.position) };

  const lengths = limits.windows.map(({ lengthMs }) => lengthMs);
  const unsealedMs = Math.min(Math.max(...lengths), Math.max(until - now, gate.weighing?.unsealedMs ?? 0));
  gate = { ...gate, weighing: limits.weightFrom && { unsealedMs, shortestWindowMs: Math.min(...lengths) } };

  const hold = holdUnder(gate, limits);
  const probe = hold && { id: probeId, at: times[0] ?? now };
  gate = { ...gate, hold: hold && probe && probing(hold, limits, probe, until) };
  const told = hold && {
    reason: hold.reason,
    number: (hold.refusedProbes ?? 0) + 1,
    acceptedAt: gate.acceptedAt,
  };
  return { gate, terms: { times, sendBy, poolId: pool?.id, probe, probing: told } };
}
