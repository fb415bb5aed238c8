/** A trigger's own timeout and retries outrank its tag's. Its target is told each attempt, and can forbid the next. */
import { MINUTE, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { isFair } from "../plan.ts";
import { onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "own");
  const ofTag = { retryStrategy: "fixed", retryInitialDelaySeconds: 1, retryMaxAttempts: 6 };
  await project.putPolicy({ tag: "t", maxConcurrent: 2, requestTimeoutSeconds: 9, ...ofTag });
  const items = ["failing/0", "failing/1", "forbidding"].map((path) => ({
    url: `/own/${path}`,
    at: "now | add 1s",
    runMissed: true,
    tags: ["t"],
    requestTimeoutSeconds: random.between(2, 5),
    retryDelaysSeconds: [random.between(2, 4), random.between(2, 4)],
    retryMaxAttempts: random.pick([undefined, 2, 4]),
  }));

  function* problemsOf(
    { id, attempts },
    { url, requestTimeoutSeconds, retryDelaysSeconds, retryMaxAttempts = 3 },
  ) {
    const sent = world.target.arrivalsAt(url);
    const numbers = sent.map(({ headers }) => Number(headers["duecall-attempt"]));
    // An executor that died has not recorded the answer that forbade a retry.
    const most = url.endsWith("forbidding") && isFair(plan) ? 1 : retryMaxAttempts;
    if (attempts > most || (attempts < most && !url.endsWith("forbidding")))
      yield `made ${attempts} attempts, not ${most}`;
    for (const [index, { at, headers, timeoutSeconds }] of sent.entries()) {
      const before = numbers[index - 1] ?? 0;
      if (timeoutSeconds !== requestTimeoutSeconds) yield `had a timeout of ${timeoutSeconds} s`;
      if (headers["duecall-trigger-id"] !== id || !(numbers[index] > before && numbers[index] <= attempts))
        yield `told its target of the attempts [${numbers}]`;
      const waitMs = retryDelaysSeconds[Math.min(before, 2) - 1] * SECOND;
      if (index > 0 && at - sent[index - 1].at < waitMs - 2 * plan.skewMs)
        yield `retried early, as attempt ${numbers[index]}`;
    }
  }

  return {
    async *run() {
      world.target.on("/own/failing", { status: 500 });
      world.target.on("/own/forbidding", { status: 500, headers: { "duecall-retry": "false" } });
      const ids = await project.create(items);
      const views = () => Promise.all(ids.map(project.view));
      await project.holdsWithin(MINUTE, async () => (await views()).every(({ outcome }) => outcome));
      for (const [index, view] of (await views()).entries())
        for (const problem of problemsOf(view, items[index]))
          yield `own settings ignored: ${view.id} ${problem}`;
    },
  };
}

const losing = (setting: string) =>
  onWrites(
    (record) => record.definition?.[setting],
    rewriting(({ definition }) => delete definition[setting]),
    MINUTE,
  );

export const ownRetries: Scenario = {
  name: "ownRetries",
  chance: 0.04,
  begin,
  plantedFaults: [
    {
      fault: "a trigger's own timeout that the store loses",
      plant: losing("requestTimeoutSeconds"),
      caught: /^own settings ignored: .* timeout/,
    },
    {
      fault: "a trigger's own delays that the store loses",
      plant: losing("retryDelaysSeconds"),
      caught: /^own settings ignored: .* (early|attempts, not)/,
    },
  ],
};
