import fc from "fast-check";
import { expect, test } from "vitest";
import { GateSession } from "../../shared/limits/gate-session.ts";
import { AHEAD_MS, CLOCK_SKEW_MS, SEEN_WITHIN_MS, SEND_WITHIN_MS } from "../../shared/rules/timings/gates.ts";
import { sum } from "../../shared/runtime/collections.ts";
import { createWorld } from "../support/world.ts";

const FLIGHT_MS = 31_000;
const EXECUTORS = 8;
const config = { pauses: [], items: new Map(), head: { revision: 0, changedAt: 0 } };

const limitsArbitrary = fc.record({
  windows: fc.array(
    fc.record({
      lengthMs: fc.constantFrom(1000, 3000, 20_000, 60_000, 3_600_000),
      limit: fc.integer({ min: 1, max: 90 }),
    }),
    { maxLength: 3 },
  ),
  maxConcurrent: fc.option(fc.integer({ min: 1, max: 40 }), { nil: undefined }),
});

const stepArbitrary = fc.record({
  executor: fc.nat(EXECUTORS - 1),
  wanted: fc.integer({ min: 1, max: 25 }),
  weights: fc.option(fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 4 }), {
    freq: 2,
    nil: [1],
  }),
  refunds: fc.nat(2),
  fate: fc.constantFrom(
    "sent",
    "sent",
    "sent",
    "sent",
    "sent",
    "in flight",
    "dies reserved",
    "dies in flight",
  ),
  pauseMs: fc.constantFrom(0, 10, 200, 990, 1000, 2500, 19_000, 61_000),
  newLimits: fc.option(limitsArbitrary, { freq: 2, nil: undefined }),
});

const weightOf = (requests) => sum(requests.map(({ weight }) => weight));

/** A plain list of every start and slot. A dead executor's reservation counts at some time between two bounds. */
function roomInModel({ starts, slots }, limits, demands, now: number, bound: "earliest" | "latest") {
  const free = (limits.maxConcurrent ?? Infinity) - slots.filter(({ until }) => until > now).length;
  const fits = ({ weight }, n: number) =>
    n < free &&
    limits.windows.every(({ lengthMs, limit }) => {
      const used = weightOf(starts.filter((start) => start[bound] > now + AHEAD_MS - lengthMs));
      return used + weightOf(demands.slice(0, n)) + Math.min(weight, limit) <= limit;
    });
  const firstRefused = demands.findIndex((demand, n) => !fits(demand, n));
  return firstRefused < 0 ? demands.length : firstRefused;
}

test("a gate grants what a plain model does, over random policies, weights, arrivals and crashes", async () => {
  const world = await createWorld({ sweeper: "off" });
  const seen = { granted: 0, refused: 0 };
  let runs = 0;

  async function play(firstLimits, steps) {
    const tag = `t${runs++}`;
    const newSession = () => new GateSession(world.services, world.projectId, tag);
    const sessions = Array.from({ length: EXECUTORS }, newSession);
    const model = { starts: [], slots: [] };
    let limits = firstLimits;
    for (const { executor, wanted, weights, refunds, fate, pauseMs, newLimits } of steps) {
      limits = newLimits ?? limits;
      await world.advanceTo(Math.ceil(world.clock.now() / 10) * 10);
      const session = sessions[executor];
      for (const { permit } of model.slots.filter((slot) => slot.session === session)) permit.ended();
      model.slots = model.slots.filter((slot) => slot.session !== session);
      const now = world.clock.now();
      const demands = Array.from({ length: wanted }, (_, n) => ({ weight: weights[n % weights.length] }));
      const permits = await world.run(
        session.reserve({
          config,
          limits,
          demands,
          longestFlightMs: FLIGHT_MS,
          admit: (gate) => gate,
        }),
      );
      // An unprocessed batch makes the store pause, and then it judges by a later time.
      const decidedBy = world.clock.now();
      expect(permits.length).toBeLessThanOrEqual(roomInModel(model, limits, demands, decidedBy, "earliest"));
      expect(permits.length).toBeGreaterThanOrEqual(roomInModel(model, limits, demands, now, "latest"));
      seen.granted += permits.length;
      seen.refused += wanted - permits.length;

      const sendBy = now + SEND_WITHIN_MS;
      const countedAt = sendBy + SEEN_WITHIN_MS + CLOCK_SKEW_MS;
      for (const [n, permit] of permits.entries()) {
        const { weight } = demands[n];
        if (fate !== "sent") model.slots.push({ session, permit, until: sendBy + FLIGHT_MS });
        if (fate === "dies reserved") {
          model.starts.push({ earliest: countedAt, latest: sendBy + 5010, weight });
          continue;
        }
        if (fate !== "sent" || n >= refunds) {
          await world.advanceTo(Math.max(permit.notBefore, world.clock.now() + 10));
          const at = world.clock.now();
          for (const { lengthMs, limit } of limits.windows) {
            const used = weightOf(model.starts.filter(({ earliest }) => earliest > at - lengthMs));
            expect(used + Math.min(weight, limit)).toBeLessThanOrEqual(limit);
          }
          permit.started(at);
          model.starts.push({ earliest: at, latest: at + 10, weight });
        }
        if (fate === "sent") permit.ended();
      }
      if (fate !== "dies reserved") await world.run(session.change());
      if (fate.startsWith("dies")) sessions[executor] = newSession();
      await world.advance(pauseMs);
    }
  }

  const stepsArbitrary = fc.array(stepArbitrary, { minLength: 25, maxLength: 40 });
  await fc.assert(fc.asyncProperty(limitsArbitrary, stepsArbitrary, play), {
    seed: 20_290_601,
    numRuns: 45,
    endOnFailure: true,
  });
  expect(Math.min(seen.granted, seen.refused)).toBeGreaterThan(2000);
  expect(
    world.calls.filter(
      ({ operation, input }) => operation === "Query" && JSON.stringify(input).includes('"H#'),
    ).length,
  ).toBeGreaterThan(50);
});
