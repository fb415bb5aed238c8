/** Two tags are saturated and gain room at different moments. A trigger that needs both is not passed for ever. */
import { MINUTE, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { isFair } from "../plan.ts";
import { isGate, onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const TURN_MS = 12 * SECOND;

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "crossed");
  const tags = ["left", "right"];
  const isCapped = tags.map(() => random.chance(0.4));
  for (const [index, tag] of tags.entries()) {
    const limit = isCapped[index] ? { maxConcurrent: 1 } : { throughput: { [`${TURN_MS / SECOND}s`]: 1 } };
    await project.putPolicy({ tag, requestTimeoutSeconds: 15, ...limit });
  }
  const item = (path: string, seconds: number, own: string[]) => ({
    url: `/crossed/${path}`,
    at: `now | add ${seconds}s`,
    tags: own,
  });
  // Enough to keep both tags busy until the trigger is overdue.
  const laterCount = isFair(plan) ? 5 : 30;
  const [id] = await project.create([
    item("both", 6, tags),
    item("left/first", 1, ["left"]),
    item("right/first", 5, ["right"]),
    ...tags.flatMap((tag) => Array.from({ length: laterCount }, (_, n) => item(`${tag}/${n}`, 7, [tag]))),
  ]);

  return {
    async *run() {
      for (const [index, tag] of tags.entries())
        world.target.on(`/crossed/${tag}/`, { latencyMs: isCapped[index] ? TURN_MS : 10 });
      world.target.on("/crossed/both", {});
      if (!(await project.leaveWithin(7 * SECOND + 2 * TURN_MS, [{ id, path: "/crossed/both" }])))
        yield `starved: ${id} needs two tags, and ${project.arrivals().length - 2} later triggers have passed it`;
      await project.byFilter("cancel", { status: "pending" });
    },
  };
}

export const crossedTags: Scenario = {
  name: "crossedTags",
  chance: 0.04,
  begin,
  plantedFaults: [
    {
      fault: "a gate that forgets the room that it keeps",
      plant: onWrites(
        isGate,
        rewriting((gate) => delete gate.kept),
        MINUTE,
      ),
      caught: /^starved/,
    },
  ],
};
