import { beforeEach, describe, expect, test } from "vitest";
import { createWorld, HOUR, ok, SECOND, type World } from "../support/world.ts";
import { expectRefusal, LATER, listed, pathsSent, pause, statusesOf, times, triggerIn } from "./checks.ts";

let world: World;
beforeEach(async () => {
  world = await createWorld({ sweeper: "off" });
});

describe("replaying one trigger", () => {
  test.each([
    ["completed", 2],
    ["retrying", 2],
    ["expired", 1],
    ["skipped", 1],
  ])("one that is %s is sent now, as attempt %i", async (status, attemptNumber) => {
    const triggerId = await triggerIn(world, status);
    await world.putPolicy({ tag: "paused", maxConcurrent: 1 });
    world.target.respond({ status: 200 });
    expect((await ok(world.replay(triggerId))).trigger.id).toBe(triggerId);
    await world.advance(2 * SECOND);
    expect(await world.trigger(triggerId)).toMatchObject({ status: "completed", outcome: "succeeded" });
    await world.advance(HOUR);
    const executions = await world.executions({ triggerId });
    expect(executions).toHaveLength(attemptNumber);
    expect(executions[0]).toMatchObject({ attemptNumber, triggeredBy: "replay" });
  });

  test.each(["registered", "queued", "running", "cancelled", "active"])(
    "one that is %s is 409",
    async (status) => expectRefusal(world.replay(await triggerIn(world, status)), 409, status),
  );

  test("two clicks send once", async () => {
    const id = await triggerIn(world, "completed");
    world.target.respond({ latencyMs: SECOND });
    expect(statusesOf(await Promise.all([world.replay(id), world.replay(id)]))).toEqual([200, 409]);
    await world.advance(HOUR);
    expect(pathsSent(world)).toHaveLength(2);
  });

  test("waits for its tags' limits, past its old expiry", async () => {
    const id = await triggerIn(world, "completed", { tags: ["a"], expiresAt: "now | add 10s" });
    await pause(world, "a");
    await ok(world.replay(id));
    await world.advance(HOUR);
    expect(await world.trigger(id)).toMatchObject({ status: "queued", blockedBy: "a", attempts: 1 });
  });
});

describe("by filter", () => {
  async function countOf(action: string, filter) {
    let count = 0;
    for (let cursor: string | undefined; cursor !== null; ) {
      const reply = await ok(world.api("POST", `/triggers/${action}`, { json: { ...filter, cursor } }));
      count += reply.count;
      cursor = reply.nextCursor;
    }
    return count;
  }

  test.each([{ tag: "a" }, { outcome: "failed" }, { tag: "a", outcome: "failed" }])(
    "a replay of %j that takes several calls leaves out what is created between them",
    async (filter) => {
      world.target.respond({ status: 500 });
      await world.bulk(times(210, (index) => ({ url: `/old/${index}`, tags: ["a"] })));
      await world.advance(5 * SECOND);
      world.target.arrivals.length = 0;
      const where = ({ input }) => input.Item.pk.S.startsWith("T#");
      world.onCall({ function: "api", operation: "PutItem", where }, () => world.clock.sleep(9 * SECOND));
      const first = await ok(world.api("POST", "/triggers/replay", { json: filter }));
      expect(first).toEqual({ count: 200, nextCursor: expect.any(String) });
      await world.schedule({ url: "/new", tags: "a" });
      await world.advance(5 * SECOND);
      const cutShort = { ...filter, cursor: first.nextCursor.slice(0, -8) };
      await expectRefusal(world.api("POST", "/triggers/replay", { json: cutShort }), 400, "cursor");
      const json = { ...filter, cursor: first.nextCursor };
      expect(await ok(world.api("POST", "/triggers/replay", { json }))).toEqual({
        count: 10,
        nextCursor: null,
      });
      await world.advance(5 * SECOND);
      expect(pathsSent(world).sort()).toEqual(["/new", ...times(210, (index) => `/old/${index}`).sort()]);
    },
  );

  test("a tag's dead letters are counted by a dry run, then replayed once each", async () => {
    world.target.on("/fails", { status: 500 });
    await world.bulk([
      ...times(3, (index) => ({ url: `/fails/${index}`, tags: ["billing"] })),
      { url: "/works", tags: ["billing"] },
      { url: "/fails/other", tags: ["emails"] },
    ]);
    await world.advance(5 * SECOND);
    world.target.arrivals.length = 0;
    const filter = { tag: "billing", outcome: "failed" };

    const before = world.items();
    expect(await countOf("replay", { ...filter, dryRun: true })).toBe(3);
    expect(world.items()).toEqual(before);
    expect(await countOf("replay", filter)).toBe(3);
    await world.advance(HOUR);
    expect(pathsSent(world).sort()).toEqual(["/fails/0", "/fails/1", "/fails/2"]);
  });

  test("only triggers that the action applies to are counted", async () => {
    for (const status of ["registered", "skipped", "completed", "cancelled"]) {
      await triggerIn(world, status, { tags: ["a"] });
    }
    await world.advance(SECOND);
    expect(await countOf("replay", { tag: "a", dryRun: true })).toBe(1);
    expect(await countOf("replay", { tag: "a", status: "completed", dryRun: true })).toBe(0);
    expect(await countOf("replay", { tag: "a", outcome: "succeeded", dryRun: true })).toBe(1);
    expect(await countOf("cancel", { tag: "a", dryRun: true })).toBe(2);
    expect(await countOf("cancel", { tag: "a" })).toBe(2);
    expect(await countOf("cancel", { tag: "a" })).toBe(0);
  });

  test.each([
    ["cancel", {}],
    ["erase", {}],
    ["update", { shift: "1h" }],
    ["update", { set: { tags: ["b"] } }],
  ])("with a dry run's asOf, %s %j leaves out what was created after the count", async (action, more) => {
    await world.schedule({ at: LATER, tags: "a" });
    await world.advance(SECOND);
    const json = { tag: "a", ...more };
    const dryRun = await ok(world.api("POST", `/triggers/${action}`, { json: { ...json, dryRun: true } }));
    const { triggerId } = await world.schedule({ at: LATER, tags: "a" });
    const before = await world.trigger(triggerId);
    await world.advance(SECOND);
    expect([dryRun.count, await countOf(action, { ...json, asOf: dryRun.asOf })]).toEqual([1, 1]);
    expect(await world.trigger(triggerId)).toEqual(before);
  });

  test("asOf is the now of the filters, and leaves out dead letters of after the count", async () => {
    world.target.respond({ status: 500 });
    await world.bulk([{ url: "/counted" }, { url: "/later", at: "now | add 10s" }]);
    await world.advance(5 * SECOND);
    const json = { failedSince: "now | add -1m" };
    const { asOf } = await ok(world.api("POST", "/triggers/replay", { json: { ...json, dryRun: true } }));
    await world.advance(HOUR);
    expect(await countOf("replay", { ...json, asOf })).toBe(1);
    await world.advance(SECOND);
    expect(pathsSent(world)).toEqual(["/counted", "/later", "/counted"]);
  });

  test("following the cursor cancels every match and nothing else", async () => {
    await world.bulk(times(600, (index) => ({ at: LATER, tags: [index % 100 ? "drop" : "keep"] })));
    await world.advance(SECOND);
    expect(await countOf("cancel", { tag: "drop" })).toBe(594);
    const left = await listed(world, { status: "registered" });
    expect(left.map(({ tags }) => tags[0])).toEqual(times(6, () => "keep"));
  });

  test.each([
    [{}, "at least one filter"],
    [{ dryRun: true }, "at least one filter"],
    [{ status: "registered", tag: "" }, "tag"],
    [{ status: "registered", tag: null }, "tag"],
    [{ status: "registered", tags: ["a"] }, '"tags"'],
    [{ status: "failed" }, "status"],
    [{ tag: "a", dryRun: "true" }, "dryRun"],
    [{ tag: "a", cursor: "junk" }, "cursor"],
    [{ tag: "a", asOf: "now" }, "asOf"],
    [{ tag: "a", asOf: "" }, "asOf"],
  ])("%j is refused", async (json, named) => {
    for (const action of ["replay", "cancel"]) {
      await expectRefusal(world.api("POST", `/triggers/${action}`, { json }), 400, named);
    }
  });
});

describe("running now with an idempotency key", () => {
  const run = (id: string) =>
    world.api("POST", `/triggers/${id}/run`, { headers: { "ttr-idempotency-key": "once" } });

  test.each([
    ["cron(0 0 1 1 *)", false],
    ["cron(0 0 1 1 *)", true],
    [LATER, false],
    [LATER, true],
  ])("a repeat for %s sends nothing more (first reply lost: %s)", async (at, isLost) => {
    const { triggerId } = await world.schedule({ at });
    const isReply = ({ input }) => Boolean(input.Item?.doc?.S.includes('"reply"'));
    if (isLost) world.onCall(isReply, "kill-before");
    expect((await run(triggerId)).status < 300).toBe(!isLost);
    await world.advance(20 * SECOND);
    expect((await ok(run(triggerId))).trigger).toMatchObject({ status: "completed", attempts: 1 });
    await world.advance(HOUR);
    expect(pathsSent(world)).toHaveLength(1);
  });

  test("the key is refused for another trigger", async () => {
    const [first, second] = await world.bulk([{ at: LATER }, { at: LATER }]);
    await ok(run(first.triggerId));
    await expectRefusal(run(second.triggerId), 409, "ttr-idempotency-key");
  });
});
