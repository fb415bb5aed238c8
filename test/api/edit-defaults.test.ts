import { beforeEach, describe, expect, test } from "vitest";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND, type World } from "../support/world.ts";
import { expectRefusal, iso, listed, triggerIn } from "./checks.ts";

let world: World;
beforeEach(async () => {
  world = await createWorld({ quota: 100 });
});

const bodiesSent = () => world.target.arrivals.map(({ text }) => text);

describe("editing a retrying trigger", () => {
  const reminder = { customKey: "reminder", url: "/fails", tags: ["twice"] };
  beforeEach(async () => {
    world.target.on("/fails", { status: 503 });
    await world.putPolicy({
      tag: "twice",
      retryStrategy: "fixed",
      retryInitialDelaySeconds: 600,
      retryMaxAttempts: 2,
    });
    await world.schedule({ ...reminder, body: "this week" });
    await world.advance(2 * MINUTE);
  });

  test("a future time moves it, and it has all its attempts again", async () => {
    const reply = await world.schedule({ ...reminder, at: "now | add 7d", body: "next week" });
    expect(reply).toMatchObject({
      operation: "reschedule",
      status: "registered",
      scheduledAt: iso(world.start + 7 * DAY + 2 * MINUTE),
    });
    await world.advance(7 * DAY - SECOND);
    expect(bodiesSent()).toEqual(["this week"]);
    await world.advance(HOUR);
    expect(bodiesSent()).toEqual(["this week", "next week", "next week"]);
    expect(await world.trigger(reply.triggerId)).toMatchObject({ outcome: "failed", attempts: 3 });
  });

  test.each(["now", "now | add -10s", "2020-01-01", "2029-06-01T12:00:00Z"])(
    "with %s the retry keeps its time",
    async (at) => {
      expect((await world.schedule({ ...reminder, at, body: "mended" })).status).toBe("retrying");
      await world.advance(HOUR);
      expect(bodiesSent()).toEqual(["this week", "mended"]);
      expect(Math.floor((world.target.arrivals[1].at - world.start) / SECOND)).toBe(600);
    },
  );
});

describe("a time that has passed", () => {
  test.each([
    [-0.05, undefined, 1],
    [0, undefined, 1],
    [60, undefined, 1],
    [61, undefined, 0],
    [1, false, 0],
    [3600, true, 1],
  ])("%s s ago, with runMissed %s, is sent %i times", async (seconds, runMissed, count) => {
    await world.advance(900);
    const call = { at: world.now() - seconds * SECOND, runMissed };
    const replies = [await world.schedule(call), ...(await world.bulk([call]))];
    expect(replies.map(({ status }) => status)).toEqual(Array(2).fill(count ? "registered" : "skipped"));
    await world.advance(SECOND);
    expect(world.target.arrivals).toHaveLength(2 * count);
    expect(world.logs.filter(({ message }) => message === "Trigger skipped")).toHaveLength(2 - 2 * count);
  });
});

describe("a custom key whose trigger has been sent", () => {
  const call = () => ({
    customKey: "invoice",
    at: world.start,
    runMissed: true,
    body: "b".repeat(5000),
    headers: { A: "1", B: "2" },
  });

  test.each(["running", "completed"])(
    "the same time and request schedule nothing while it is %s",
    async (status) => {
      world.target.on("/", { latencyMs: 10 * SECOND, status: 200 });
      const first = await world.schedule(call());
      await world.advance(status === "running" ? SECOND : HOUR);
      const again = { ...call(), at: "2029-06-01T14:00:00+02:00", headers: { b: "2", a: "1" } };
      const unchanged = { ...first, operation: "unchanged", status };
      expect([await world.schedule(again), ...(await world.bulk([again]))]).toEqual([unchanged, unchanged]);
      expect((await world.declare("app", [again])).unchanged).toEqual(["invoice"]);
      await world.advance(MINUTE);
      expect(world.target.arrivals).toHaveLength(1);
    },
  );

  test.each([
    ["time", { at: "2029-06-01T12:00:01Z" }],
    ["time, counted from now", { at: "now | add -1m" }],
    ["body", { body: `${"b".repeat(4999)}c` }],
    ["URL", { url: "/other" }],
    ["method", { method: "PUT" }],
    ["header", { headers: { A: "1", B: "3" } }],
  ])("another %s makes a new trigger", async (_, change) => {
    await world.schedule(call());
    await world.advance(MINUTE);
    expect((await world.schedule({ ...call(), ...change })).operation).toBe("schedule");
    await world.advance(SECOND);
    expect(world.target.arrivals).toHaveLength(2);
  });
});

test.each([
  [200, "completed"],
  [503, "cancelled"],
])("a running trigger shows as cancelled at once, and after a %i is %s", async (status, end) => {
  world.target.on("/slow", { latencyMs: 10 * SECOND, status });
  const { triggerId } = await world.schedule({ url: "/slow" });
  await world.advance(SECOND);
  const cancel = () => world.api("POST", `/triggers/${triggerId}/cancel`);
  expect((await ok(cancel())).trigger.status).toBe("cancelled");
  await expectRefusal(cancel(), 410, "cancelled");
  expect(await listed(world, { status: "cancelled" })).toHaveLength(1);
  expect(await listed(world, { status: "running" })).toEqual([]);
  await world.advance(MINUTE);
  expect((await world.trigger(triggerId)).status).toBe(end);
  expect(await world.executions()).toMatchObject([{ responseStatus: status, isDeadLetter: false }]);
  expect((await ok(world.api("POST", "/triggers/replay", { json: { outcome: "failed" } }))).count).toBe(0);
});

test("a dry run counts by kind", async () => {
  await triggerIn(world, "registered", { tags: ["nightly"] });
  await world.schedule({ at: "cron(30 12 * * *)", tags: ["nightly"] });
  await world.advance(SECOND);
  expect(await ok(world.api("POST", "/triggers/cancel", { json: { tag: "nightly", dryRun: true } }))).toEqual(
    {
      count: 3,
      asOf: expect.any(String),
      byKind: { "one-shot": 1, recurring: 1, instance: 1 },
      nextCursor: null,
    },
  );
});
