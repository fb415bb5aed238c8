/** Runs seeds with a planted fault until the simulation tells of it. */
import { expect, test } from "vitest";
import { basePlanOf } from "./plan.ts";
import { CALM } from "./planting.ts";
import type { PlantedFault, Scenario } from "./scenario.ts";
import { withScenario } from "./scenarios/all.ts";
import { simulate } from "./simulate.ts";

/** Most faults show within a few seeds, but any change of the code deals them anew. */
const MOST_SEEDS = 200;
const TIMEOUT_MS = 600_000;

export function testPlantedFaults(faults: PlantedFault[], scenario?: Scenario) {
  test.each(faults.map((each) => [each.fault, each]))(
    "the simulation catches %s",
    async (_, { plant, plan, caught }) => {
      const violations = [];
      for (let seed = 1; seed <= MOST_SEEDS && !violations.some((each) => caught.test(each)); seed++) {
        const calm = { ...basePlanOf(seed), ...CALM, ...plan };
        violations.push(
          ...(await simulate(scenario ? withScenario(calm, scenario) : calm, plant)).violations,
        );
      }
      expect(violations).toContainEqual(expect.stringMatching(caught));
    },
    TIMEOUT_MS,
  );
}
