import { expect, test } from "vitest";
import { createWorld, MINUTE, ok, SECOND } from "../support/world.ts";

const toldBy = ({ headers }) =>
  ["trigger-id", "attempt", "scheduled-at"].map((name) => headers[`duecall-${name}`]);

test("each attempt names its trigger, its number and its time, in place of any stored ones", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "t", retryStrategy: "fixed", retryInitialDelaySeconds: 5 });
  world.target.respond({ status: 500 }, {});
  const [{ triggerId }] = await world.bulk([{ tags: ["t"], headers: { "duecall-attempt": "9" } }]);
  await world.advance(MINUTE);
  await ok(world.replay(triggerId));
  await world.advance(SECOND);
  const { scheduledAt } = await world.trigger(triggerId);
  expect(world.target.arrivals.map(toldBy)).toEqual(["1", "2", "3"].map((n) => [triggerId, n, scheduledAt]));
});

test("an instance that is run early still tells its run's time", async () => {
  const world = await createWorld();
  await world.schedule({ at: "cron(30 12 * * *)" });
  await world.advance(SECOND);
  const instance = (await world.triggers()).find(({ kind }) => kind === "instance");
  await ok(world.api("POST", `/triggers/${instance.id}/run`));
  await world.advance(SECOND);
  expect(world.target.arrivals.map(toldBy)).toEqual([[instance.id, "1", "2029-06-01T12:30:00.000Z"]]);
});

test.each([{ "duecall-retry": "false" }, { "webhook-delivery": "abort-message" }])(
  "a failure with %j is a dead letter at once, and a success stays one",
  async (headers) => {
    const world = await createWorld();
    await world.putPolicy({ tag: "t", retryStrategy: "fixed", retryInitialDelaySeconds: 1, on429: "hold" });
    const ids = [];
    for (const status of [200, 500, 429]) {
      world.target.respond({ status, headers });
      ids.push((await world.schedule({ tags: "t" })).triggerId);
      await world.advance(10 * SECOND);
    }
    const triggers = await Promise.all(ids.map((id) => world.trigger(id)));
    expect(triggers.map(({ outcome }) => outcome)).toEqual(["succeeded", "failed", "failed"]);
    expect(world.target.arrivals).toHaveLength(3);
  },
);
