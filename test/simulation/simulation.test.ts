import { expect, test } from "vitest";
import { basePlanOf, OVERLOADS } from "./plan.ts";
import { planOf, SCENARIOS } from "./scenarios/all.ts";
import { simulate } from "./simulate.ts";
import { traceOf } from "./trace.ts";

const QUICK_SEEDS = Array.from({ length: 24 }, (_, index) => index + 1);

test.each(QUICK_SEEDS)("the promises hold under seed %i", async (seed) => {
  const { violations } = await simulate(planOf(seed));
  expect(violations, `Replay it with: npm run -s simulate -- --seed ${seed}`).toEqual([]);
});

const throttledWrites = (world) => world.throttles.writes;
const throttledInvocations = (world) => world.throttles.invocations;
const BITES = {
  writeUnits: throttledWrites,
  concurrency: throttledInvocations,
  reservedExecutors: throttledInvocations,
  cpu: (world) =>
    world.calls.find((call) => call.function === "executor").at - firstExecutor(world).startedAt,
  longOutage: (world) => world.calls.filter((call) => call.fault).length,
};
const firstExecutor = (world) => world.invocations.find((each) => each.function === "executor");

test.each(OVERLOADS)("a run meets the overload %s, and the promises hold", async (overload) => {
  const calm = {
    flow: [],
    callFaults: [],
    hazards: [],
    features: ["slowTarget"],
    latencyMs: 0,
    quota: undefined,
  };
  const busy = { actions: ["bulk"], clients: 4, actionsPerClient: 4, stormMs: 4000, tags: ["a"] };
  const { violations, world } = await simulate({ ...basePlanOf(1), ...calm, ...busy, overloads: [overload] });
  expect(violations).toEqual([]);
  expect(BITES[overload](world)).toBeGreaterThan(0);
});

test("a seed plays out the same way every time", async () => {
  const plan = {
    ...basePlanOf(1),
    scenarios: SCENARIOS.map(({ name }) => name),
    callFaults: ["fail-after", "kill-before"],
    faultChance: 0.1,
    weakSpot: undefined,
    hazards: ["unrulyMessages", "slowCalls"],
    features: ["farTimes"],
  };
  const [first, second] = [await simulate(plan), await simulate(plan)];
  expect(first.world.calls.some((call) => call.fault)).toBe(true);
  expect(traceOf(second.world, second.ledger)).toEqual(traceOf(first.world, first.ledger));
});
