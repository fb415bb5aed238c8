/** Calls race with `ifExists: keep`, and a key with `latestAt` is touched until that time has passed. */
import { ok, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { onEveryCall, onWrites, rewriting, stripCondition } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "repeated");
  await project.putPolicy({ tag: "quick", requestTimeoutSeconds: 3 });
  const schedule = (fields: object) =>
    ok(
      project.surely((idempotencyKey) => project.trySchedule({ tags: ["quick"], idempotencyKey, ...fields })),
    );

  async function* keep() {
    const replies = await Promise.all(
      Array.from({ length: random.between(3, 8) }, async (_, n) => {
        await world.clock.sleep(random.between(0, plan.latencyMs));
        const at = `now | add ${n + 1}d`;
        return schedule({ url: `/repeated/kept/${n}`, at, customKey: "kept", ifExists: "keep" });
      }),
    );
    const made = new Set(replies.map(({ triggerId, scheduledAt }) => `${triggerId} at ${scheduledAt}`));
    if (made.size > 1 || replies.filter(({ operation }) => operation !== "unchanged").length !== 1)
      yield `not kept: racing calls were told ${JSON.stringify(replies)}`;
    for (const { triggerId } of replies) await project.surely(() => project.cancel(triggerId));
  }

  async function* debounce() {
    const touch = (n: number) =>
      schedule({
        url: `/repeated/${n}/`,
        at: "now | add 3s",
        customKey: "touched",
        latestAt: "now | add 5s",
      });
    const first = await touch(0);
    const { triggerId: id } = first;
    const latestAt = Date.parse(first.scheduledAt) + 2 * SECOND;
    let path = "/repeated/0/";
    for (let n = 1; world.now() < latestAt + SECOND; n++) {
      await world.clock.sleep(random.between(300, SECOND));
      const { triggerId, scheduledAt } = await touch(n);
      if (triggerId !== id) break;
      path = `/repeated/${n}/`;
      if (Date.parse(scheduledAt) > latestAt) yield `moved past its latest time: ${id}, to ${scheduledAt}`;
    }
    if (!(await project.leaveWithin(Math.max(0, latestAt - world.now()) + SECOND, [{ id, path }])))
      yield `starved: ${id} was not sent at its latest time, with its last request`;
  }

  return {
    async *run() {
      world.target.on("/repeated/", {});
      yield* keep();
      yield* debounce();
    },
  };
}

export const repeatedKeys: Scenario = {
  name: "repeatedKeys",
  chance: 0.06,
  begin,
  plantedFaults: [
    {
      fault: "a custom key that any racing call may name",
      plant: onEveryCall(({ input }) => input.Item?.pk.S.startsWith("K#"), stripCondition),
      caught: /^not kept/,
    },
    {
      fault: "a latest time that is not stored",
      plant: onWrites(
        (record) => record.definition?.latestAt,
        rewriting((record) => delete record.definition.latestAt),
      ),
      caught: /^moved past its latest time/,
    },
  ],
};
