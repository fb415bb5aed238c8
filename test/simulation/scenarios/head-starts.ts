/** Waiters with head starts stand in a paused line. When it opens, they leave as if due that much earlier. */
import { MINUTE, ok, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { isFair } from "../plan.ts";
import { onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

async function begin(stage: Stage) {
  const { world, random } = stage;
  const project = await ownProject(stage, "ahead");
  await project.putPolicy({ tag: "work", maxConcurrent: 1, requestTimeoutSeconds: 3 });
  await project.putPolicy({ tag: "wide", maxConcurrent: 50 });
  const { pause } = await ok(project.call("POST", "/pauses", { tag: "work" }));
  const tags = random.pick([["work"], ["work", "wide"]]);
  const thisSecond = Math.floor(world.now() / SECOND) * SECOND;
  const waiters = Array.from({ length: random.between(6, 12) }, (_, index) => ({
    path: `/ahead/${index}/`,
    at: thisSecond + random.between(-3, 3) * SECOND,
    prioritySeconds: random.pick([0, 0, 2, 5, 86_400]),
    id: "",
  }));
  const standsAt = ({ at, prioritySeconds }) => at - prioritySeconds * SECOND;

  return {
    async *run() {
      world.target.on("/ahead/", { latencyMs: 30 });
      for (const waiter of waiters) {
        const { path: url, at, prioritySeconds } = waiter;
        [waiter.id] = await project.create([{ url, at, prioritySeconds, tags, runMissed: true }]);
      }
      const views = () => Promise.all(waiters.map(({ id }) => project.view(id)));
      await project.holdsWithin(MINUTE, async () =>
        (await views()).every(({ status }) => status === "queued"),
      );
      await project.call("DELETE", `/pauses/${pause.id}`);
      if (!(await project.leaveWithin(MINUTE, waiters)))
        yield "starved: a line with head starts has not emptied";

      const sent = project.arrivals().map((arrival) => ({
        ...waiters.find(({ path }) => path === arrival.path),
        arrivedAt: arrival.at,
      }));
      for (const [index, waiter] of sent.entries()) {
        if (waiter.arrivedAt < waiter.at - stage.plan.skewMs)
          yield `sent early: ${waiter.id}, with a head start`;
        // One whose claim met a fault begins again, and is rightly passed meanwhile.
        if (isFair(stage.plan) && index > 0 && standsAt(waiter) < standsAt(sent[index - 1]))
          yield `head start ignored: ${waiter.id} left behind ${sent[index - 1].id}`;
      }
    },
  };
}

export const headStarts: Scenario = {
  name: "headStarts",
  chance: 0.06,
  begin,
  plantedFaults: [
    {
      fault: "a head start that is not stored",
      plant: onWrites(
        (record) => record.definition?.prioritySeconds,
        rewriting((record) => delete record.definition.prioritySeconds),
      ),
      caught: /^head start ignored/,
    },
  ],
};
