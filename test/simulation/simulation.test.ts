import { expect, test } from "vitest";
import { planOf } from "./plan.ts";
import { simulate } from "./simulate.ts";
import { traceOf } from "./trace.ts";

const QUICK_SEEDS = Array.from({ length: 24 }, (_, index) => index + 1);

test.each(QUICK_SEEDS)("the promises hold under seed %i", async (seed) => {
  const { violations } = await simulate(planOf(seed));
  expect(violations, `Replay it with: npm run -s simulate -- --seed ${seed}`).toEqual([]);
});

test("a seed plays out the same way every time", async () => {
  const plan = {
    ...planOf(1),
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
