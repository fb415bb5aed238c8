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

/** Reads as much of one gate's past as it takes to know its room, and remembers the pages of its log. */
export class RoomFinder {
  readonly #services: Services;
  readonly #history = new Map<number, Chunk>();

  constructor(services: Services) {
    this.#services = services;
  }

  /** The gate comes back with what was learnt of its past, for the next write to keep. */
  async find(
    current: Gate,
    config: Config,
    limits: Limits,
    demands: Demand[],
  ): Promise<Room & { gate: Gate }> {
    const { clock } = this.#services;
    const pausedUntil = limits.windows.some(({ limit }) => limit === 0)
      ? Infinity
      : (limits.pausedUntil ?? 0);
    // Whatever the past, there is no room before that.
    if (pausedUntil > clock.now() + AHEAD_MS)
      return { gate: current, times: [], next: { at: pausedUntil, isCertain: true } };

    const policies = { ...changesFor(config, current.tag), hasCap: capOf(limits) !== undefined };
    const ticket = slotsTakenAt(current) === 0 ? demands[0]?.ticket : undefined;
    const [past, inOrderAt] = await allFinished([
      withUngated(this.#services, current, policies),
      limits.isOrdered && nextInOrderAt(this.#services, policies, current, ticket),
    ]);
    const view = { ...past, inOrderAt, history: this.#history };
    const readAt = clock.now();
    await allFinished(
      windowsToRead(view, limits, demands, { now: readAt, until: readAt + AHEAD_MS }).map(
        async (lengthMs) => {
          this.#history.set(lengthMs, await readLogAfter(this.#services, view.gate, readAt - lengthMs));
        },
      ),
    );
    const now = clock.now();
    const floors = Object.fromEntries(
      limits.windows.map(({ lengthMs }) => [lengthMs, floorOf(view, lengthMs, now)]),
    );
    return {
      gate: { ...view.gate, floors },
      ...roomOf(view, limits, demands, { now, until: now + AHEAD_MS }),
    };
  }
}
