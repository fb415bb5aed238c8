import { beforeEach, describe, expect, test } from "vitest";
import { expectRefusal, iso, LATER, pause, retryAfter, triggerIn } from "../api/checks.ts";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND, type World } from "../support/world.ts";
import { arrivalSeconds, instanceStatuses, instancesOf } from "./rig.ts";

let world: World;
beforeEach(async () => {
  world = await createWorld();
});

const EVERY_TEN = "cron(*/10 * * * * *)";
const post = (id: string, action: string, json?: object) =>
  world.api("POST", `/triggers/${id}/${action}`, { json });

describe("a paused cron", () => {
  test("makes no runs, and makes up for none when it is resumed", async () => {
    const { triggerId } = await world.schedule({ at: EVERY_TEN });
    await world.advance(15 * SECOND);
    expect((await ok(post(triggerId, "pause"))).trigger).toMatchObject({
      status: "paused",
      nextAttemptAt: null,
    });
    await world.advance(40 * SECOND);
    expect((await ok(post(triggerId, "resume"))).trigger).toMatchObject({
      status: "active",
      scheduledAt: iso(world.start + MINUTE),
    });
    await world.advance(16 * SECOND);
    expect(arrivalSeconds(world)).toEqual([10, 60, 70]);
  });

  test.each([30, 3600])("resumes by itself after %i s", async (seconds) => {
    const { triggerId } = await world.schedule({ at: EVERY_TEN });
    const { trigger } = await ok(post(triggerId, "pause", { until: `now | add ${seconds}s` }));
    expect(trigger.pausedUntil).toBe(iso(world.start + seconds * SECOND));
    await world.advance((seconds + 15) * SECOND);
    expect(arrivalSeconds(world)).toEqual([seconds, seconds + 10]);
  });

  test("stays paused through edits and /declare, and outlasts the retention period", async () => {
    const item = { customKey: "report", at: EVERY_TEN };
    await world.declare("app", [item]);
    const { triggerId } = await world.schedule(item);
    await ok(post(triggerId, "pause"));
    expect((await world.schedule({ ...item, url: "/edited" })).status).toBe("paused");
    await ok(world.api("PATCH", `/triggers/${triggerId}`, { json: { title: "Report" } }));
    expect(
      (await world.declare("app", [{ ...item, at: "cron(0 * * * *)", url: "/declared" }])).updated,
    ).toEqual(["report"]);
    await world.advance(100 * DAY + MINUTE);
    await ok(post(triggerId, "resume"));
    await world.advance(HOUR);
    expect(world.target.arrivals.map(({ path }) => path)).toEqual(["/declared"]);
  });

  test("can be cancelled, and only a live cron can be paused", async () => {
    const { triggerId } = await world.schedule({ at: EVERY_TEN });
    await expectRefusal(post(triggerId, "pause", { until: "2020-01-01" }), 400, "until");
    await ok(post(triggerId, "pause", { until: "now | add 1m" }));
    await ok(world.cancel(triggerId));
    await expectRefusal(post(triggerId, "resume"), 410);
    await expectRefusal(post(await triggerIn(world, "registered"), "pause"), 409, "recurring");
    await world.advance(5 * MINUTE);
    expect(world.target.arrivals).toEqual([]);
  });
});

describe("POST /triggers/{id}/run", () => {
  test("sends a pending trigger now, and not again at its time", async () => {
    const { triggerId } = await world.schedule({ at: LATER });
    await ok(post(triggerId, "run"));
    await world.advance(2 * HOUR);
    expect(arrivalSeconds(world)).toEqual([0]);
    await expectRefusal(post(triggerId, "run"), 409, "Replay");
  });

  test("brings a retry forward", async () => {
    const id = await triggerIn(world, "retrying");
    await ok(post(id, "run"));
    await world.advance(3 * SECOND);
    expect(await world.executions({ triggerId: id })).toMatchObject([{ triggeredBy: "retry" }, {}]);
  });

  test.each(["active", "paused"])(
    "adds one instance to a cron that is %s, under its limits",
    async (status) => {
      const policy = await pause(world, "a");
      const { triggerId } = await world.schedule({
        at: "cron(0 9 * * *)",
        tags: ["a"],
        body: "b".repeat(5000),
      });
      if (status === "paused") await ok(post(triggerId, "pause"));
      const before = await world.trigger(triggerId);
      expect((await ok(post(triggerId, "run"))).trigger).toMatchObject({
        kind: "instance",
        recurringId: triggerId,
      });
      await world.advance(MINUTE);
      await ok(world.api("DELETE", `/tag-policies/${policy.id}`));
      await world.advance(MINUTE);
      expect(arrivalSeconds(world)).toEqual([60]);
      expect(await world.trigger(triggerId)).toEqual(before);
    },
  );

  test("needs quota for a cron's extra instance", async () => {
    world = await createWorld({ quota: 1 });
    await expectRefusal(post((await world.schedule({ at: "cron(0 9 * * *)" })).triggerId, "run"), 402);
  });
});

describe("ttr-overlap: skip", () => {
  const cron = (options: object) =>
    world.schedule({ at: EVERY_TEN, headers: { "ttr-overlap": "skip" }, ...options });

  test.each([
    [9900, [10, 20, 30, 40, 50, 60]],
    [45_000, [10, 60]],
  ])("with a target that takes %i ms, runs start at %j", async (latencyMs, seconds) => {
    world.target.on("/slow", { latencyMs, status: 200 });
    const { triggerId } = await cron({ url: "/slow" });
    await world.advance(61 * SECOND);
    expect(arrivalSeconds(world)).toEqual(seconds);
    const skipped = (await instancesOf(world, triggerId)).filter(({ status }) => status === "skipped");
    expect(skipped.map(({ lastError }) => lastError)).toEqual(
      Array(6 - seconds.length).fill("An earlier run was unfinished"),
    );
  });

  test.each(["queued", "retrying"])("a run that is %s is unfinished", async (status) => {
    world.target.on("/fails", { status: 500 });
    await pause(world, "queued");
    await retryAfter(world, "retrying", 600);
    const { triggerId } = await cron({ url: "/fails", tags: [status] });
    await world.advance(31 * SECOND);
    expect(await instanceStatuses(world, triggerId)).toEqual([status, "skipped", "skipped", "registered"]);
  });

  test("so is an extra one", async () => {
    world.target.on("/slow", { latencyMs: 15 * SECOND, status: 200 });
    await ok(post((await cron({ url: "/slow" })).triggerId, "run"));
    await world.advance(21 * SECOND);
    expect(arrivalSeconds(world)).toEqual([0, 20]);
  });

  test("is refused without a cron", async () => {
    await expectRefusal(world.tryBulk([{ overlap: "skip" }]), 400, "items[0].overlap");
  });
});

test("overlap goes with a cron that has no brackets", async () => {
  const { triggerId } = await world.schedule({ at: "0 2 * * *", headers: { "ttr-overlap": "skip" } });
  expect(await world.trigger(triggerId)).toMatchObject({ cron: "0 2 * * *", overlap: "skip" });
});
