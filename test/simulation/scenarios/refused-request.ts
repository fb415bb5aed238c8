/** Under `on429: "hold"`, requests that the target always refuses delay the tag's others by a few waits at most. */
import { MINUTE } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { isFair } from "../plan.ts";
import { isGate, onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "refusing");
  const limit = random.pick([{}, { maxConcurrent: 1 }, { throughput: { "1s": 2 } }]);
  await project.putPolicy({ tag: "llm", on429: "hold", requestTimeoutSeconds: 3, ...limit });
  const pathsOf = (name: string, count: number) =>
    Array.from({ length: count }, (_, n) => `/refusing/${name}/${n}`);
  const create = (paths: string[], at: string) =>
    project.create(paths.map((url) => ({ url, at, tags: ["llm"] })));
  const refusedIds = await create(pathsOf("too-large", random.pick([1, 1, 2])), "now | add 1s");
  const paths = pathsOf("fine", random.between(2, 5));
  const others = (await create(paths, "now | add 3s")).map((id, index) => ({ id, path: paths[index] }));

  return {
    async *run() {
      const headers = random.pick([{}, { "retry-after": "10" }]);
      world.target.on("/refusing/", {});
      world.target.on("/refusing/too-large/", { status: 429, headers });
      // Waits double while faults keep the others from their turn.
      if (!(await project.leaveWithin((isFair(plan) ? 3 : 10) * MINUTE, others)))
        yield `starved: ${others.map(({ id }) => id)} wait behind a request that is always refused`;
      for (const id of refusedIds) {
        const { status, lastError } = await project.view(id);
        if (status === "completed" && lastError === "HTTP 429")
          yield `refusal counted: ${id} became a dead letter`;
        await project.call("POST", `/triggers/${id}/cancel`);
      }
    },
  };
}

export const refusedRequest: Scenario = {
  name: "refusedRequest",
  chance: 0.04,
  begin,
  plantedFaults: [
    {
      fault: "a hold that forgets how many probes were refused",
      plant: onWrites(
        isGate,
        rewriting(({ hold }) => delete hold?.refusedProbes),
        4 * MINUTE,
      ),
      caught: /^starved/,
    },
  ],
};
