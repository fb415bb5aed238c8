import { expect, test } from "vitest";
import { competingWorld, scheduleEach, scheduleInBulk, untilArrived } from "../limits/competing.ts";
import { HOUR, MINUTE, mostInWindow, ok, SECOND } from "../support/world.ts";
import { callsWithin, numbered, pathsOf, pause, resume } from "./rig.ts";

async function withOneOfEach(json: object) {
  const world = await competingWorld();
  await world.putPolicy({ tag: "customer:own", throughput: { "1s": 100 } });
  await world.putPolicy({ tag: "mail", maxConcurrent: 5 });
  const paused = await pause(world, json);
  const ids = {};
  for (const tags of ["", "customer:1", "customer:own", "mail", "mail,customer:2"])
    ids[tags] = (await world.schedule({ url: `/${tags}`, tags })).triggerId;
  await world.advance(MINUTE);
  return { world, paused, ids };
}

test.each([
  [{ tag: "customer:1" }, ["/", "/customer:own", "/mail", "/mail,customer:2"]],
  [{ tag: "customer:*" }, ["/", "/mail"]],
  [{ tag: " mail " }, ["/", "/customer:1", "/customer:own"]],
  [{ tag: "*" }, ["/"]],
  [{}, []],
])(
  "the pause %j lets only %j go, whatever the policies say, and the rest when it ends",
  async (json, going) => {
    const { world, paused } = await withOneOfEach(json);
    expect(pathsOf(world).sort()).toEqual(going);
    await resume(world, paused);
    await world.advance(SECOND);
    expect(new Set(pathsOf(world)).size).toBe(5);
    expect(await ok(world.api("GET", "/tags"))).toEqual({ tags: [], nextCursor: null });
  },
);

test("a paused trigger says so, and names the tag unless it is the project that is paused", async () => {
  const { world, ids } = await withOneOfEach({});
  expect(await world.trigger(ids[""])).toMatchObject({
    status: "queued",
    blockedBy: null,
    blockedReason: "pause",
  });
  await pause(world, { tag: "customer:*" });
  expect(await world.trigger(ids["mail,customer:2"])).toMatchObject({
    blockedBy: "customer:2",
    blockedReason: "pause",
  });
  expect((await ok(world.api("GET", "/tags"))).tags.map(({ tag }) => tag)).toEqual([
    "(untagged)",
    "customer:1",
    "customer:own",
    "mail",
  ]);
});

test.each([
  ["throughput", { throughput: { "1h": 1 } }],
  ["throughput", { throughput: { "1s": 0 } }],
  ["concurrency", { maxConcurrent: 1, throughput: { "1h": 100 } }],
])("a waiter's reason is %s under %j", async (blockedReason, limits) => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "t", ...limits });
  world.target.respond({ latencyMs: MINUTE });
  const [, second] = await scheduleEach(world, 2, () => ({ tags: "t" }));
  await world.advance(5 * SECOND);
  expect(await world.trigger(second)).toMatchObject({ blockedBy: "t", blockedReason });
});

test.each([{ tag: "t" }, { tag: "unlimited" }, {}])(
  "within a second of the pause %j a backlog stops, then costs no calls, and leaves in order under its limit",
  async (json) => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "t", throughput: { "1s": 10 } });
    await scheduleInBulk(world, 100, (n) => ({ url: `/${n}`, tags: ["t", "unlimited"] }));
    await world.advance(2500);
    const paused = await pause(world, json);
    await world.advance(SECOND);
    const sent = world.target.arrivals.length;
    await world.advance(2 * MINUTE);
    expect(await callsWithin(world, HOUR)).toBe(0);
    expect([sent < 50, world.target.arrivals.length]).toEqual([true, sent]);

    await resume(world, paused);
    await untilArrived(world, 100, 10 * SECOND);
    expect(mostInWindow(world.target.arrivals, SECOND)).toBe(10);
    expect(pathsOf(world).slice(-10).sort()).toEqual(numbered(100).slice(-10));
  },
);

test.each([5 * SECOND, 3 * HOUR])(
  "a pause with an end %i ms ahead lasts until just then",
  async (milliseconds) => {
    const world = await competingWorld();
    const until = world.start + milliseconds;
    await pause(world, { until: new Date(until).toISOString() });
    await world.schedule();
    await world.advanceTo(until + SECOND);
    const [{ at }] = world.target.arrivals;
    expect([at >= until, at < until + 500]).toEqual([true, true]);
    expect(await ok(world.api("GET", "/pauses"))).toEqual({ pauses: [] });
  },
);

test("posting a tag again replaces its pause, and no change of policy touches one", async () => {
  const world = await competingWorld();
  const first = await pause(world, { tag: "t", note: "Ticket 7" });
  await world.schedule({ tags: "t" });
  const { id } = await world.putPolicy({ tag: "t", maxConcurrent: 1 });
  await ok(world.api("DELETE", `/tag-policies/${id}`));
  await world.advance(MINUTE);
  expect(await ok(world.api("GET", "/pauses"))).toEqual({
    pauses: [{ ...first, tag: "t", note: "Ticket 7", until: null, waiting: 1 }],
  });
  expect(world.target.arrivals).toEqual([]);

  expect(await pause(world, { tag: "t", until: "now | add 2s" })).toMatchObject({ id: first.id, note: null });
  await world.advance(3 * SECOND);
  expect(world.target.arrivals).toHaveLength(1);
});

test("a callback goes on through a project's pause, and another project's triggers too", async () => {
  const world = await competingWorld();
  const other = await world.addProject();
  await pause(world);
  await world.schedule({ callbackUrl: "/callback", expiresAt: "now | add 2s" });
  await other.schedule({ url: "/other" });
  await world.advance(10 * SECOND);
  expect(pathsOf(world)).toEqual(["/other", "/callback"]);
});

test.each([
  [{ tag: "" }, "tag"],
  [{ tag: "a b" }, "tag"],
  [{ until: "now | add -1h" }, "until"],
  [{ until: "soon" }, "until"],
  [{ tags: "t" }, "tags"],
])("the pause %j is refused, not taken for the whole project", async (json, field) => {
  const world = await competingWorld();
  expect(await world.api("POST", "/pauses", { json })).toMatchObject({ status: 400, body: { field } });
  expect((await world.api("DELETE", "/pauses/unknown")).status).toBe(404);
  expect(await ok(world.api("GET", "/pauses"))).toEqual({ pauses: [] });
});
