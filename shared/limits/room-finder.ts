import type { Demand } from "../model/demand.ts";
import { type Chunk, type Gate, slotsTakenAt } from "../model/gate.ts";
import { floorOf, type Room, roomOf, windowsToRead } from "../model/room.ts";
import { type Config, changesFor } from "../projects/config.ts";
import { capOf, type Limits } from "../rules/policy-resolution.ts";
import { AHEAD_MS } from "../rules/timings/gates.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { readLogAfter } from "../store/gates.ts";
import { nextInOrderAt } from "./check-order.ts";
import { withUngated } from "./count-ungated.ts";

/** The gate comes back with what was learnt of its past, for the next write to keep. */
export type FindRoom = (
  gate: Gate,
  config: Config,
  limits: Limits,
  demands: Demand[],
) => Promise<Room & { gate: Gate }>;

/** Reads as much of one gate's past as it takes to know its room, and remembers the pages of its log. */
export function roomFinder(services: Services): FindRoom {
  const { clock } = services;
  const history = new Map<number, Chunk>();
  return async (current, config, limits, demands) => {
    const pausedUntil = limits.windows.some(({ limit }) => limit === 0)
      ? Infinity
      : (limits.pausedUntil ?? 0);
    // Whatever the past, there is no room before that.
    if (pausedUntil > clock.now() + AHEAD_MS)
      return { gate: current, times: [], next: { at: pausedUntil, isCertain: true } };

    const policies = { ...changesFor(config, current.tag), hasCap: capOf(limits) !== undefined };
    const ticket = slotsTakenAt(current) === 0 ? demands[0]?.ticket : undefined;
    const [past, inOrderAt] = await allFinished([
      withUngated(services, current, policies),
      limits.isOrdered && nextInOrderAt(services, policies, current, ticket),
    ]);
    const view = { ...past, inOrderAt, history };
    const readAt = clock.now();
    const unread = windowsToRead(view, limits, demands, { now: readAt, until: readAt + AHEAD_MS });
    await allFinished(
      unread.map(async (lengthMs) =>
        history.set(lengthMs, await readLogAfter(services, view.gate, readAt - lengthMs)),
      ),
    );
    const now = clock.now();
    const floors = Object.fromEntries(
      limits.windows.map(({ lengthMs }) => [lengthMs, floorOf(view, lengthMs, now)]),
    );
    const room = roomOf(view, limits, demands, { now, until: now + AHEAD_MS });
    return { gate: { ...view.gate, floors }, ...room };
  };
}
