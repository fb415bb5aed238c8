import { expect, test } from "vitest";
import { TARGET_ORIGIN } from "../support/scripted-target.ts";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND, type World } from "../support/world.ts";

const callbackUrl = `${TARGET_ORIGIN}/told`;
const bodiesAt = (world: World, path: string) =>
  world.target.arrivalsAt(path).map(({ text }) => JSON.parse(text));

const STORIES = {
  success: { url: "/flaky", retryDelaysSeconds: [5] },
  "dead letter": { url: "/fails", retryDelaysSeconds: [5] },
  expiry: { url: "/fails", retryDelaysSeconds: [600], expiresAt: "now | add 1m" },
};

test.each([
  ["end", "success", ["completed 2 200"]],
  ["end", "dead letter", ["completed 2 500"]],
  ["end", "expiry", ["expired 1 500"]],
  ["failure", "success", []],
  ["failure", "dead letter", ["completed 2 500"]],
  ["failure", "expiry", ["expired 1 500"]],
  ["attempt", "success", ["retrying 1 500", "completed 2 200"]],
  ["attempt", "dead letter", ["retrying 1 500", "completed 2 500"]],
  ["attempt", "expiry", ["retrying 1 500", "expired 1 500"]],
])("on `%s`, the callbacks of a retried %s are %j", async (callbackOn, story, expected) => {
  const world = await createWorld();
  world.target.on("/flaky", { status: 500 }, {});
  world.target.on("/fails", { status: 500 });
  const [{ triggerId }] = await world.bulk([{ ...STORIES[story], callbackUrl, callbackOn }]);
  await world.advance(HOUR);
  const told = bodiesAt(world, "/told").map(
    ({ trigger, execution }) => `${trigger.status} ${execution.attemptNumber} ${execution.responseStatus}`,
  );
  expect(told).toEqual(expected);
  const latest = expected.length > 0 ? { status: "delivered", lastError: null } : null;
  expect((await world.trigger(triggerId)).callback).toEqual(latest);
});

test("each attempt is told, though its executor dies before the callback is made", async () => {
  const world = await createWorld();
  world.target.on("/flaky", { status: 500 }, {});
  const owing = ({ input }) => input.Item?.doc?.S.includes('"followUps"');
  const death = world.onCall(owing, "kill-after");
  await world.bulk([{ url: "/flaky", retryDelaysSeconds: [1], callbackUrl, callbackOn: "attempt" }]);
  await world.advance(HOUR);
  expect(death.hits).toBe(1);
  expect(bodiesAt(world, "/told").map(({ execution }) => execution.responseStatus)).toEqual([500, 200]);
});

test("a trigger shows how its latest callback stands, and one that fails for good is in an alert", async () => {
  const world = await createWorld();
  await ok(world.api("PUT", "/alerts", { json: { url: `${TARGET_ORIGIN}/alerts` } }));
  world.target.on("/told", { status: 404 });
  const { triggerId } = await world.schedule({
    at: "now | add 1s",
    callbackUrl,
    title: "Report",
    tags: "customer",
  });
  const callbackNow = async () => (await world.trigger(triggerId)).callback;
  expect(await callbackNow()).toBeNull();
  await world.advance(HOUR);
  expect(await callbackNow()).toEqual({ status: "pending", lastError: "HTTP 404" });
  expect(bodiesAt(world, "/alerts")).toEqual([]);

  await world.advance(DAY);
  const failed = { status: "failed", lastError: "HTTP 404" };
  expect(await world.triggers()).toMatchObject([{ outcome: "succeeded", callback: failed }]);
  const alerts = bodiesAt(world, "/alerts");
  expect(alerts).toMatchObject([
    { failedCallbacks: 1, expired: 0, deadLetters: 0, examples: [{ id: triggerId, callback: failed }] },
  ]);
  expect(alerts[0].text).toMatch(
    /1 failed callback.*\n• `Report` has a callback that failed with `HTTP 404`/,
  );

  const { apiKey } = await ok(world.api("POST", "/portal-keys", { json: { tag: "customer" } }));
  expect((await world.withKey(apiKey).trigger(triggerId)).callback).toBeNull();

  world.target.on("/told", {});
  expect((await ok(world.replay(triggerId))).trigger.callback).toEqual(failed);
  await world.advance(5 * SECOND);
  expect(await callbackNow()).toEqual({ status: "delivered", lastError: null });
});

test("an alert that fails for good raises no other", async () => {
  const world = await createWorld();
  await ok(world.api("PUT", "/alerts", { json: { url: `${TARGET_ORIGIN}/alerts` } }));
  world.target.respond({ status: 500 });
  await world.schedule();
  await world.advance(DAY + 10 * MINUTE);
  expect(new Set(bodiesAt(world, "/alerts").map(({ until }) => until)).size).toBe(1);
});
