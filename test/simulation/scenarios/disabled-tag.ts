/** Under `on410: "disable"`, a 410 stops its tag until someone releases it, and what waited is not lost. */
import { MINUTE, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { isFair } from "../plan.ts";
import { isGate, onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "disabled");
  const also = random.pick([{}, { on429: "hold" }, { breakerFailures: 1, breakerProbeSeconds: 2 }]);
  await project.putPolicy({
    tag: "t",
    on410: "disable",
    maxConcurrent: 1,
    requestTimeoutSeconds: 3,
    ...also,
  });
  const paths = Array.from({ length: random.between(4, 8) }, (_, n) => `/disabled/${n}`);

  return {
    async *run() {
      world.target.on("/disabled/", {}, { status: 410 });
      const ids = await project.create(
        paths.map((url, n) => ({ url, at: `now | add ${1 + (n >> 1)}s`, runMissed: true, tags: ["t"] })),
      );
      const isHeld = async () => (await project.call("GET", "/tags/t")).body.hold?.reason === "410";
      const hasAllEnded = async () =>
        (await Promise.all(ids.map(project.view))).every(({ outcome }) => outcome);
      await project.holdsWithin(10 * SECOND, async () => (await isHeld()) || hasAllEnded());
      // An executor may die before it has told the gate. The next 410 then does.
      const wasHeld = await isHeld();
      const most = isFair(plan) ? 2 : wasHeld ? project.arrivals().length + 1 : Infinity;
      await world.clock.sleep(2 * MINUTE);
      if (project.arrivals().length > most)
        yield `sent while disabled: ${project.arrivals().length - most} requests followed a 410`;

      world.target.on("/disabled/", {});
      const isReleased = async () => {
        if (await isHeld()) await project.call("DELETE", "/tags/t/hold");
        return hasAllEnded();
      };
      if (!(await project.holdsWithin(10 * SECOND, isReleased)))
        yield "starved: a released tag's triggers stay";
    },
  };
}

export const disabledTag: Scenario = {
  name: "disabledTag",
  chance: 0.04,
  begin,
  plantedFaults: [
    {
      fault: "a 410's hold that is stored with an end",
      plant: onWrites(
        isGate,
        rewriting(({ hold }) => hold && Object.assign(hold, { until: hold.since + MINUTE })),
        MINUTE,
      ),
      caught: /^sent while disabled/,
    },
  ],
};
