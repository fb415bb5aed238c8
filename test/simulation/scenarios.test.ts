import { describe, expect, test } from "vitest";
import { testPlantedFaults } from "./catching.ts";
import { planOf, SCENARIOS } from "./scenarios/all.ts";
import { simulate } from "./simulate.ts";

const SEEDS = Array.from({ length: 1000 }, (_, index) => index + 1);

describe.each(SCENARIOS.map((scenario) => [scenario.name, scenario]))("%s", (name, scenario) => {
  test("the promises hold in its first seed", async () => {
    const seed = SEEDS.find((each) => planOf(each).scenarios.includes(name));
    const { violations } = await simulate(planOf(seed));
    expect(violations, `Replay it with: npm run -s simulate -- --seed ${seed}`).toEqual([]);
  });

  testPlantedFaults(scenario.plantedFaults, scenario);
});
