/** Shifts, and sending a trigger now, among all else that happens. The other checks allow for both; ordered-changes.ts is exact. */
import { SECOND } from "../../support/world.ts";
import { callByFilter } from "../clients.ts";
import type { Stage } from "../definitions.ts";
import type { Evidence } from "../evidence.ts";
import { misdirect, onWrites } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

function moveSomething(stage: Stage) {
  const { world, ledger, random, plan } = stage;
  const placement = random.pick(ledger.placements.slice(-8));
  if (placement && !placement.definition.everySeconds && random.chance(0.4)) {
    const { triggerId } = placement;
    return ledger.perform({ kind: "run", triggerId }, () => world.api("POST", `/triggers/${triggerId}/run`));
  }
  const filter = random.pick([{ status: "pending" }, { tag: random.pick(plan.tags) ?? "quick" }]);
  const shift = random.pick(["1s", "2s", "5s", "-1s", "-1h"]);
  return callByFilter(stage, { kind: "shift" }, "update", { ...filter, shift });
}

/** A trigger that was run now was due at some moment of that call, whatever has moved it since. */
function* checkRuns({ operations, history, spreadMs, time }: Evidence) {
  for (const { kind, outcome, triggerId, startedAt, endedAt } of operations) {
    if (kind !== "run" || outcome !== "accepted") continue;
    const versions = history.get(triggerId);
    const meanwhile = versions.filter(
      ({ writtenAt }, index) => writtenAt <= endedAt && !(versions[index + 1]?.writtenAt < startedAt),
    );
    // Attempts of one trigger are a second apart.
    if (meanwhile.every(({ record }) => record.next?.at > endedAt + spreadMs + 1.1 * SECOND))
      yield `run lost: ${triggerId} was run at ${time(endedAt)}, and did not become due`;
  }
}

export const moves: Scenario = {
  name: "moves",
  chance: 0.15,
  begin: (stage) => ({ action: () => moveSomething(stage), check: checkRuns }),
  plantedFaults: [
    {
      fault: "a run that is not stored",
      plant: onWrites((_, caller) => caller === "api", misdirect),
      caught: /^run lost/,
    },
  ],
};
