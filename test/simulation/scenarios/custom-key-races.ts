/** A `PATCH` of a custom key races the claim, or a `/schedule` with that key. One live trigger has the key, and is found by it. */
import { ok, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { misdirect, onEveryCall } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "keys");
  await project.putPolicy({ tag: "quick", requestTimeoutSeconds: 3 });
  const schedule = (fields: object) =>
    ok(
      project.surely((idempotencyKey) =>
        project.trySchedule({ url: "/keys/", tags: ["quick"], idempotencyKey, ...fields }),
      ),
    );
  const soon = (call: () => Promise<unknown>) =>
    world.clock.sleep(random.between(0, 3 * plan.latencyMs)).then(call);

  async function* againstTheClaim(customKey: string) {
    const at = Math.ceil(world.now() / SECOND + 1) * SECOND;
    const original = { customKey, at, runMissed: true };
    const { triggerId } = await schedule(original);
    await world.clock.sleep(at - 100 - random.between(0, 5 * plan.latencyMs) - world.now());
    const json = { customKey: `${customKey}-new`, scheduledAt: new Date(at + 2 * SECOND).toISOString() };
    const { status } = await project.call("PATCH", `/triggers/${triggerId}`, json);
    if (status < 300 || (await project.view(triggerId)).customKey !== customKey) return;
    const repeat = await schedule(original);
    if (repeat.triggerId !== triggerId)
      yield `created twice: ${triggerId} lost ${customKey} to a PATCH that got ${status}, so the same call made ${repeat.triggerId}`;
  }

  async function* againstSchedule(customKey: string) {
    const at = "now | add 1d";
    const { triggerId } = await schedule({ at });
    const [, rival] = await Promise.all([
      soon(() => project.call("PATCH", `/triggers/${triggerId}`, { customKey })),
      soon(() => schedule({ at, customKey })),
    ]);
    const ids = [...new Set([triggerId, rival.triggerId])];
    const owners = async () =>
      (await Promise.all(ids.map(project.view))).filter(
        (view) => view.customKey === customKey && view.status === "registered",
      );
    if ((await owners()).length !== 1)
      yield `custom key shared: ${(await owners()).length} of ${ids} have ${customKey}`;
    await project.surely(() => project.cancel({ customKey }));
    for (const { id } of await owners())
      yield `custom key lost: ${id} has ${customKey}, but a cancel did not find it`;
    for (const id of ids) await project.surely(() => project.cancel(id));
  }

  return {
    async *run() {
      world.target.on("/keys/", {});
      for (let race = 0; race < 6 && stage.isRaging(); race++)
        yield* random.pick([againstTheClaim, againstSchedule])(`key-${race}`);
    },
  };
}

export const customKeyRaces: Scenario = {
  name: "customKeyRaces",
  chance: 0.06,
  begin,
  plantedFaults: [
    {
      fault: "a custom key that a PATCH does not store",
      plant: onEveryCall(
        (call) => call.function === "api" && call.input.Item?.pk.S.startsWith("K#"),
        misdirect,
      ),
      caught: /^custom key/,
    },
  ],
};
