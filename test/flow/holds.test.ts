import { describe, expect, test } from "vitest";
import {
  competingWorld,
  expectCompetition,
  scheduleEach,
  scheduleInBulk,
  untilArrived,
} from "../limits/competing.ts";
import { HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { callsWithin, numbered, pathsOf } from "./rig.ts";

const tooMany = (seconds?: number) => ({
  status: 429,
  headers: seconds ? { "retry-after": String(seconds) } : {},
});
const gapsInSeconds = (arrivals) =>
  arrivals.slice(1).map(({ at }, n) => Math.round((at - arrivals[n].at) / SECOND));

async function holding(policy = {}) {
  const world = await competingWorld();
  await world.putPolicy({ tag: "t", on429: "hold", ...policy });
  return world;
}

describe("on429: hold", () => {
  test("stops all executors until the Retry-After, then sends one request, then the rest", async () => {
    const world = await holding();
    world.target.respond({}, {}, {}, { ...tooMany(10), bodyMs: 5 * SECOND }, { latencyMs: 700 });
    await scheduleEach(world, 40, (n) => ({ tags: "t", at: world.start + (5 + Math.floor(n / 4)) * SECOND }));
    await world.advanceTo(world.start + 12 * SECOND);
    const refused = world.target.arrivals[3];
    const { hold, waiting } = await world.tag("t");
    expect([hold.reason, Math.round((Date.parse(hold.until) - refused.at) / SECOND), waiting > 20]).toEqual([
      "429",
      10,
      true,
    ]);
    expect((await world.triggers({ status: "queued" }))[0]).toMatchObject({
      blockedBy: "t",
      blockedReason: "hold",
    });

    await untilArrived(world, 41, 10 * SECOND);
    expectCompetition(world);
    const [probe, next] = world.target.arrivals.slice(4);
    expect(probe.at - refused.at).toBeGreaterThanOrEqual(10 * SECOND);
    expect(probe.at - refused.at).toBeLessThan(10_500);
    expect(next.at).toBeGreaterThanOrEqual(probe.endedAt);
    expect(next.at - probe.endedAt).toBeLessThan(500);
    expect((await world.tag("t")).hold).toBeNull();
  });

  test("keeps the trigger's place, and counts no attempt against it", async () => {
    const world = await holding({
      maxConcurrent: 1,
      retryStrategy: "fixed",
      retryInitialDelaySeconds: 1,
      retryMaxAttempts: 2,
    });
    world.target.on("/0", tooMany(1), { status: 503, headers: { "retry-after": "2" } }, tooMany(1), {});
    world.target.on("/2", tooMany(1), { status: 500 }, {});
    const [{ triggerId }] = await world.bulk(numbered(3).map((url) => ({ url, tags: ["t"] })));
    await world.advance(MINUTE);
    expect(pathsOf(world)).toEqual(["/0", "/0", "/0", "/0", "/1", "/2", "/2", "/2"]);
    expect((await world.executions({ triggerId })).map(({ responseStatus }) => responseStatus)).toEqual([
      200, 429, 503, 429,
    ]);
    expect((await world.triggers()).map(({ outcome }) => outcome)).toEqual(Array(3).fill("succeeded"));
  });

  test("waits 5 s with no header, doubling up to 5 minutes, and starts afresh after a success", async () => {
    const world = await holding();
    world.target.respond(...Array(8).fill(tooMany()), {}, tooMany(), {});
    await world.schedule({ tags: "t" });
    await untilArrived(world, 9, HOUR);
    await world.schedule({ tags: "t" });
    await untilArrived(world, 11);
    expect(gapsInSeconds(world.target.arrivals)).toEqual([5, 10, 20, 40, 80, 160, 300, 300, 0, 5]);
  });

  test("takes a 503 with no Retry-After, or any 429 beside on429: fail, as a failure", async () => {
    const world = await holding();
    await world.putPolicy({ tag: "strict", on429: "fail", requestTimeoutSeconds: 5 });
    world.target.respond({ status: 503 }, tooMany(1));
    await scheduleEach(world, 2, (n) => ({ at: `now | add ${n}s`, tags: n ? "t,strict" : "t" }));
    await world.advance(MINUTE);
    expect((await world.triggers()).map(({ outcome, attempts }) => [outcome, attempts])).toEqual(
      Array(2).fill(["failed", 1]),
    );
  });

  test("holds for GitHub's 403, until its reset", async () => {
    const world = await holding();
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${world.start / SECOND + 600}` };
    world.target.respond({ status: 403, headers }, {});
    await scheduleEach(world, 2, (n) => ({ at: `now | add ${5 * n}s`, tags: "t" }));
    await untilArrived(world, 3, HOUR);
    expect(gapsInSeconds(world.target.arrivals)).toEqual([600, 0]);
  });

  test("of one customer stops no other under the same pattern or shared tag", async () => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "customer:*", on429: "hold" });
    await world.putPolicy({ tag: "shared", throughput: { "1s": 10 } });
    world.target.on("/a", tooMany(3600));
    await scheduleInBulk(world, 60, (n) =>
      n < 30 ? { url: "/a", tags: ["shared", "customer:a"] } : { url: "/b", tags: ["shared", "customer:b"] },
    );
    await world.advance(5 * SECOND);
    expect([pathsOf(world, "/a").length <= 10, pathsOf(world, "/b").length]).toEqual([true, 30]);
  });

  test("withholds what the same executor had yet to write", async () => {
    const world = await holding();
    world.target.respond(tooMany(10), { connectMs: 500 });
    await scheduleInBulk(world, 20, () => ({ tags: ["t"] }));
    await world.advance(9 * SECOND);
    expect(world.target.arrivals).toHaveLength(1);
    await untilArrived(world, 21, 5 * SECOND);
  });

  test.each([
    ["by hand", (world) => ok(world.api("DELETE", "/tags/a%2Fb/hold"))],
    ["with its setting", (world) => world.putPolicy({ tag: "a/b", maxConcurrent: 9 })],
  ])("ends %s", async (_, release) => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "a/b", on429: "hold" });
    world.target.respond(tooMany(3600), {});
    await scheduleEach(world, 3, (n) => ({ at: `now | add ${2 * n}s`, tags: "a/b" }));
    await world.advance(MINUTE);
    expect(await ok(world.api("GET", "/tags/a/b/hold"))).toMatchObject({ tag: "a/b/hold", hold: null });
    await release(world);
    await world.advance(SECOND);
    expect([world.target.arrivals.length, (await world.tag("a/b")).hold]).toEqual([4, null]);
  });

  test("sends another probe if the first is cancelled, or its executor dies", async () => {
    const world = await holding({ requestTimeoutSeconds: 5 });
    world.target.respond(tooMany(5), { hang: true }, {});
    const [first] = await scheduleEach(world, 4, (n) => ({ url: `/${n}`, at: `now | add ${n}s`, tags: "t" }));
    await world.advance(4 * SECOND);
    await ok(world.cancel(first));
    await untilArrived(world, 2, 3 * SECOND);
    world.kill("executor");
    await world.advance(3 * MINUTE);
    expect(pathsOf(world)).toEqual(numbered(4));
  });
});

describe("a breaker", () => {
  const RETRIES = { retryStrategy: "fixed", retryInitialDelaySeconds: 1, retryMaxAttempts: 3 };

  test("sends one request an interval through an hour's outage, at no other cost, and then all 2,000", async () => {
    const world = await competingWorld({ strict: false });
    await world.putPolicy({ tag: "t", breakerFailures: 5, ...RETRIES });
    world.target.respond({ status: 502 });
    await scheduleEach(world, 8, () => ({ tags: "t" }));
    await world.advance(5 * SECOND);
    const before = world.target.arrivals.length;
    await scheduleInBulk(world, 1992, () => ({ tags: ["t"] }));
    await world.advanceTo(world.start + HOUR + 10 * SECOND);
    expectCompetition(world);
    expect(gapsInSeconds(world.target.arrivals.slice(before))).toEqual(Array(59).fill(60));
    expect(await world.tag("t")).toMatchObject({ hold: { reason: "breaker" }, waiting: 2000 });
    expect(await callsWithin(world, 45 * SECOND)).toBe(0);

    world.target.respond({});
    await untilArrived(world, before + 60 + 2000, 30 * SECOND);
    await world.advance(SECOND);
    expect(world.target.arrivals.filter(({ status }) => status === 200)).toHaveLength(2000);
    expect(await world.tag("t")).toMatchObject({ hold: null, waiting: 0 });
  });

  test("counts only failures in a row, and any other answer to its probe releases the tag", async () => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "t", breakerFailures: 2, breakerProbeSeconds: 20, maxConcurrent: 1 });
    world.target.respond(
      { status: 500 },
      { status: 404 },
      { status: 500 },
      { fail: "reset" },
      { status: 500 },
      { status: 400 },
      {},
    );
    await scheduleInBulk(world, 7, () => ({ tags: ["t"] }));
    await untilArrived(world, 8);
    expect(gapsInSeconds(world.target.arrivals)).toEqual([0, 0, 0, 20, 20, 0, 0]);
  });

  test.each([
    ["no retries", {}],
    ["retries", { ...RETRIES, retryMaxAttempts: 2 }],
  ])("spends no attempt on a probe that fails, with %s", async (_, retries) => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "t", breakerFailures: 5, maxConcurrent: 1, ...retries });
    world.target.respond({ status: 502 });
    await scheduleInBulk(world, 30, () => ({ tags: ["t"] }));
    await world.advance(HOUR + 10 * SECOND);
    expect(world.target.arrivals).toHaveLength(65);
    world.target.respond({});
    await world.advance(2 * MINUTE);
    const succeeded = (await world.triggers()).filter(({ outcome }) => outcome === "succeeded");
    expect(succeeded).toHaveLength(retries.retryStrategy ? 30 : 25);
  });

  test("spends no attempt on a probe whose executor dies, and is not kept open by one bad request", async () => {
    const world = await competingWorld();
    await world.putPolicy({
      tag: "t",
      breakerFailures: 1,
      breakerProbeSeconds: 100,
      requestTimeoutSeconds: 5,
    });
    world.target.on("/0", { status: 500 });
    world.target.on("/1", { hang: true }, { status: 500 });
    const ids = await scheduleEach(world, 3, (n) => ({ url: `/${n}`, at: `now | add ${2 * n}s`, tags: "t" }));
    await untilArrived(world, 2);
    world.kill("executor");
    await world.advance(10 * MINUTE);
    expect(pathsOf(world)).toEqual(["/0", "/1", "/2", "/1"]);
    expect(await world.trigger(ids[1])).toMatchObject({ outcome: "failed", attempts: 2 });
  });

  test("probes by the clock while earlier probes hang", async () => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "t", breakerFailures: 1, breakerProbeSeconds: 10 });
    world.target.respond({ status: 500 }, { hang: true }, { hang: true }, {});
    await scheduleEach(world, 5, (n) => ({ at: `now | add ${n}s`, tags: "t" }));
    await untilArrived(world, 5);
    expect(gapsInSeconds(world.target.arrivals)).toEqual([10, 10, 10, 0]);
  });
});

test("an alert names a held tag once, however often its probe fails", async () => {
  const world = await holding();
  await ok(world.api("PUT", "/alerts", { json: { url: world.target.url("/alerts") } }));
  world.target.on("/busy", tooMany(20));
  await world.schedule({ url: "/busy", tags: "t" });
  await world.advance(5 * MINUTE);
  expect(world.target.arrivalsAt("/alerts").map(({ text }) => JSON.parse(text).heldTags)).toEqual([["t"]]);
});

test("a hold that ended with its setting does not come back with it", async () => {
  const world = await competingWorld();
  const { id } = await world.putPolicy({ tag: "t", on429: "hold" });
  world.target.respond({ status: 429, headers: { "retry-after": "3600" } }, {});
  await world.schedule({ tags: "t" });
  await world.advance(2 * SECOND);
  await ok(world.api("DELETE", `/tag-policies/${id}`));
  await untilArrived(world, 2, 5 * SECOND);
  await world.putPolicy({ tag: "t", on429: "hold" });
  expect((await world.tag("t")).hold).toBeNull();
});

test("the answer to a request from before on429 was set does not end a 429's hold", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "t", breakerFailures: 5 });
  world.target.on("/slow", { latencyMs: 5 * SECOND });
  world.target.on("/refused", { status: 429, headers: { "retry-after": "60" } }, {});
  await world.schedule({ url: "/slow", tags: "t" });
  await world.advance(SECOND);
  await world.putPolicy({ tag: "t", breakerFailures: 5, on429: "hold" });
  await world.schedule({ url: "/refused", tags: "t" });
  await world.advance(10 * SECOND);
  expect((await world.tag("t")).hold).toMatchObject({ reason: "429" });
});
