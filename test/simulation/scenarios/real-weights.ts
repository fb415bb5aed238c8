/** Under `weightFrom`, no request starts that the known weights leave no room for, and freed room is used at once. */
import { sum } from "../../../shared/runtime/collections.ts";
import { MINUTE, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { isFair } from "../plan.ts";
import { isGate, onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const [QUOTA, ESTIMATE, WINDOW_MS] = [100, 40, 20 * SECOND];
/** For an answer's weight to reach the gate, and for a permit that was given just before. */
const TELL_MS = 2 * SECOND;

const realOf = ({ url }) => Number(url.split("/").at(-1));

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "weighed");
  await project.putPolicy({
    tag: "llm",
    throughput: { [`${WINDOW_MS / SECOND}s`]: QUOTA },
    weightFrom: "body:tokens",
    requestTimeoutSeconds: 3,
  });
  // The first six fit one window by their real weights, and would need three by their estimates.
  const reals = [...Array(6).keys()].map(() => random.between(0, 10));
  reals.push(...[...Array(5).keys()].map(() => random.between(20, 70)));
  const paths = reals.map((real, n) => `/weighed/${n}/${real}`);

  /** The least that the gate may count for a request. A fault can lose the news of a higher weight. */
  function knownWeight(sent, time: number) {
    if (realOf(sent) < ESTIMATE) return sent.answeredAt <= time ? realOf(sent) : ESTIMATE;
    return isFair(plan) && sent.endedAt + TELL_MS < time ? realOf(sent) : ESTIMATE;
  }

  return {
    async *run() {
      world.target.on("/weighed/", (request) => ({
        body: JSON.stringify({ tokens: realOf(request) }),
        latencyMs: random.between(10, 900),
      }));
      const ids = await project.create(
        paths.map((url, n) => ({
          url,
          at: `now | add ${1 + (n >> 1)}s`,
          runMissed: true,
          tags: ["llm"],
          weights: { llm: ESTIMATE },
        })),
      );
      const triggers = ids.map((id, n) => ({ id, path: paths[n] }));
      if (isFair(plan) && !(await project.leaveWithin(14 * SECOND, triggers.slice(0, 6))))
        yield "room unused: requests wait although answers have freed their room";
      if (!(await project.leaveWithin(3 * MINUTE, triggers))) yield "starved: weighed requests never leave";
      const sent = project.arrivals();
      for (const [index, { at, path }] of sent.entries()) {
        const inWindow = sent.slice(0, index).filter((other) => other.at > at - WINDOW_MS + 2 * plan.skewMs);
        const used = ESTIMATE + sum(inWindow.map((other) => knownWeight(other, at)));
        if (used > QUOTA) yield `limit exceeded: ${path} made ${used} known tokens in a window of ${QUOTA}`;
      }
    },
  };
}

export const realWeights: Scenario = {
  name: "realWeights",
  chance: 0.05,
  begin,
  plantedFaults: [
    {
      fault: "a gate that gives back a request's whole weight",
      plant: onWrites(
        isGate,
        rewriting((gate) => gate.weighing && Object.assign(gate, { recent: [], total: 0 })),
        MINUTE,
      ),
      caught: /^limit exceeded: .* known tokens/,
    },
    {
      fault: "a gate that seals its starts before their answers have come",
      plant: onWrites(
        isGate,
        rewriting(
          (gate) => gate.weighing && Object.assign(gate, { sealedThrough: gate.recent.at(-1)?.[0] ?? 0 }),
        ),
        MINUTE,
      ),
      caught: /^room unused/,
    },
  ],
};
