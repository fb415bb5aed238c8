import { expect, test } from "vitest";
import { competingWorld, scheduleEach } from "../limits/competing.ts";
import { DAY, HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { callsWithin, pathsOf } from "./rig.ts";

const RETRIES = { retryStrategy: "fixed", retryInitialDelaySeconds: 1, retryOn: "non_2xx" };

async function afterGone(more = {}) {
  const world = await competingWorld();
  const policy = await world.putPolicy({ tag: "endpoint:*", on410: "disable", ...RETRIES, ...more });
  await ok(world.api("PUT", "/alerts", { json: { url: world.target.url("/alerts") } }));
  world.target.on("/gone", { status: 410 }, {});
  const { triggerId } = await world.schedule({ url: "/gone", tags: "endpoint:1" });
  await world.advance(SECOND);
  return { world, policy, triggerId };
}

test("a 410 is a dead letter, and holds its tag alone, with no probes and at no cost, until it is released", async () => {
  const { world, triggerId } = await afterGone({ breakerFailures: 1, on429: "hold" });
  const [waiter] = await scheduleEach(world, 3, () => ({ url: "/gone", tags: "endpoint:1" }));
  await world.schedule({ url: "/other", tags: "endpoint:2" });
  await world.advance(5 * MINUTE);
  expect(await world.trigger(triggerId)).toMatchObject({ outcome: "failed", attempts: 1 });
  expect(await world.trigger(waiter)).toMatchObject({ blockedBy: "endpoint:1", blockedReason: "hold" });
  expect(await world.tag("endpoint:1")).toMatchObject({ hold: { reason: "410", until: null }, waiting: 3 });
  expect(world.target.arrivalsAt("/alerts").map(({ text }) => JSON.parse(text))).toMatchObject([
    { heldTags: ["endpoint:1"], deadLetters: 1 },
  ]);
  expect(await callsWithin(world, HOUR)).toBe(0);
  expect([pathsOf(world, "/gone").length, pathsOf(world, "/other").length]).toEqual([1, 1]);

  await ok(world.api("DELETE", "/tags/endpoint:1/hold"));
  await world.advance(SECOND);
  expect(pathsOf(world, "/gone")).toHaveLength(4);
});

test("a tag stays disabled though nothing waits for months", async () => {
  const { world } = await afterGone();
  await world.advance(100 * DAY);
  await world.deleteExpiredItems();
  await world.schedule({ url: "/gone", tags: "endpoint:1" });
  await world.advance(MINUTE);
  expect(pathsOf(world, "/gone")).toHaveLength(1);
});

test("removing the setting ends the hold", async () => {
  const { world, policy } = await afterGone();
  await world.schedule({ url: "/gone", tags: "endpoint:1" });
  await ok(world.api("PUT", `/tag-policies/${policy.id}`, { json: { on410: null } }));
  await world.advance(2 * SECOND);
  expect(pathsOf(world, "/gone")).toHaveLength(2);
});

test.each([200, 429])("a %d to an earlier request does not end the hold", async (status) => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "t", on410: "disable", on429: "hold" });
  world.target.respond({ status, latencyMs: 3 * SECOND }, { status: 410 }, {});
  await scheduleEach(world, 3, (n) => ({ at: `now | add ${2 * n}s`, tags: "t" }));
  await world.advance(MINUTE);
  expect([world.target.arrivals.length, (await world.tag("t")).hold.reason]).toEqual([2, "410"]);
});
