import { describe, expect, test } from "vitest";
import { competingWorld } from "../limits/competing.ts";
import { createWorld, HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { expectRefusal, LATER, pathsSent, times, triggerIn } from "./checks.ts";

describe("ifExists: keep", () => {
  test("50 racing calls make one trigger, and all name it", async () => {
    const world = await competingWorld();
    const call = (n: number) =>
      world.schedule({ url: `/${n}`, at: `now | add ${60 + n}s`, customKey: "job", ifExists: "keep" });
    const replies = await world.run(Promise.all(times(50, call)));
    const racers = world.calls.filter((each) => each.function === "schedule").map((each) => each.instance);
    expect(new Set(racers).size).toBeGreaterThanOrEqual(8);
    expect(replies.map(({ operation }) => operation).sort()).toEqual([
      "schedule",
      ...Array(49).fill("unchanged"),
    ]);
    expect(new Set(replies.map(({ triggerId, scheduledAt }) => triggerId + scheduledAt)).size).toBe(1);
    await world.advance(HOUR);
    expect(pathsSent(world)).toEqual([`/${replies.findIndex(({ operation }) => operation === "schedule")}`]);
  });

  test.each(["registered", "queued", "running", "retrying", "active"])(
    "leaves a trigger that is %s alone",
    async (status) => {
      const world = await createWorld();
      const triggerId = await triggerIn(world, status, { customKey: "job" });
      const before = await world.trigger(triggerId);
      const [reply] = await world.bulk([{ url: "/other", at: LATER, customKey: "job", ifExists: "keep" }]);
      expect(reply).toMatchObject({ triggerId, status, operation: "unchanged" });
      expect(await world.trigger(triggerId)).toEqual(before);
    },
  );

  test.each(["completed", "cancelled", "expired", "skipped"])(
    "schedules after one that is %s",
    async (status) => {
      const world = await createWorld();
      await triggerIn(world, status, { customKey: "job" });
      await world.schedule({ url: "/again", customKey: "job", ifExists: "keep" });
      await world.advance(MINUTE);
      expect(pathsSent(world).at(-1)).toBe("/again");
    },
  );

  test("holds in /declare, and only for the call that says it", async () => {
    const world = await createWorld();
    const item = { at: LATER, customKey: "job", ifExists: "keep" };
    await world.declare("jobs", [item]);
    expect((await world.declare("jobs", [{ ...item, url: "/other" }])).unchanged).toEqual(["job"]);
    expect((await world.schedule({ at: LATER, customKey: "job" })).operation).toBe("reschedule");
  });
});

describe("latestAt", () => {
  const debounced = { at: "now | add 5s", customKey: "digest", latestAt: "now | add 30s" };

  test.each([SECOND, 150])(
    "a key that is touched every %i ms fires then, with the last request",
    async (stepMs) => {
      const world = await competingWorld({ reuseInstances: false });
      const { triggerId } = await world.schedule(debounced);
      const latestAt = Date.parse((await world.trigger(triggerId)).latestAt);
      let lastEdit = "";
      for (let n = 0; world.now() < latestAt + 3 * SECOND; n++) {
        await world.advance(stepMs);
        const reply = await world.schedule({ ...debounced, url: `/${n}` });
        if (reply.triggerId === triggerId) lastEdit = `/${n}`;
      }
      const executors = world.calls
        .filter((call) => call.function === "executor")
        .map((call) => call.instance);
      expect(new Set(executors).size).toBeGreaterThanOrEqual(8);
      expect(pathsSent(world)).toEqual([lastEdit]);
      expect(world.target.arrivals[0].at - latestAt).toSatisfy((lateMs) => lateMs >= 0 && lateMs < 500);
      await world.advance(MINUTE);
      expect(pathsSent(world)).toHaveLength(2);
    },
  );

  test.each([undefined, "now | add 1s", "now | add 1h"])(
    "a later call that gives %s neither changes it nor gets past it",
    async (latestAt) => {
      const world = await createWorld();
      const { triggerId } = await world.schedule(debounced);
      const before = await world.trigger(triggerId);
      const later = { ...debounced, at: "now | add 10m", expiresAt: "now | add 1m", latestAt };
      expect((await world.schedule(later)).scheduledAt).toBe(before.latestAt);
      expect(await world.trigger(triggerId)).toMatchObject({
        latestAt: before.latestAt,
        expiresAt: new Date(Date.parse(before.latestAt) + MINUTE).toISOString(),
      });
    },
  );

  test("a spread does not take a trigger past it", async () => {
    const world = await createWorld();
    for (let call = 0; call < 2; call++) {
      const { triggerId, scheduledAt } = await world.schedule({ ...debounced, spread: "1d" });
      expect(scheduledAt).toBe((await world.trigger(triggerId)).latestAt);
    }
  });

  test("a trigger that waits past it stays due", async () => {
    const world = await createWorld();
    const { pause } = await ok(world.api("POST", "/pauses", { json: {} }));
    await world.schedule(debounced);
    await world.advance(HOUR);
    await world.schedule({ ...debounced, url: "/last" });
    await ok(world.api("DELETE", `/pauses/${pause.id}`));
    await world.advance(2 * SECOND);
    expect(pathsSent(world)).toEqual(["/last"]);
  });

  test("it binds the first call too, whose repeat sends nothing more", async () => {
    const world = await createWorld();
    const call = {
      customKey: "digest",
      at: world.now() + HOUR,
      latestAt: new Date(world.now() + MINUTE).toISOString(),
    };
    await world.schedule(call);
    await world.advance(2 * MINUTE);
    expect([pathsSent(world), (await world.schedule(call)).operation]).toEqual([["/"], "unchanged"]);
  });

  test("a skipped trigger's does not bind the next call", async () => {
    const world = await createWorld();
    await world.schedule({ ...debounced, at: world.now() - HOUR });
    await world.advance(HOUR);
    const { scheduledAt } = await world.schedule(debounced);
    expect(Date.parse(scheduledAt)).toBeGreaterThan(world.now());
  });
});

test.each([
  [{ ifExists: "keep" }, "ttr-if-exists"],
  [{ latestAt: "now | add 1m" }, "ttr-latest-at"],
  [{ latestAt: "now | add 1m", customKey: "job", at: "cron(0 9 * * *)" }, "ttr-latest-at"],
  [{ priority: "367d" }, "ttr-priority"],
])("%j is refused", async (options, named) => {
  await expectRefusal((await createWorld()).trySchedule(options), 400, named);
});
