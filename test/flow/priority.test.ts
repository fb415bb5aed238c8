import { expect, test } from "vitest";
import {
  competingWorld,
  expectCompetition,
  scheduleEach,
  scheduleInBulk,
  untilArrived,
} from "../limits/competing.ts";
import { HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { numbered, pathsOf, pause, resume } from "./rig.ts";

/** `WAITERS=20000` takes some minutes. */
const WAITERS = Number(process.env.WAITERS ?? 1000);

test.each([[["work"]], [["work", "customer:1"]]])(
  "behind a long line, a trigger with a head start and the tags %j leaves within one round",
  { timeout: 60 * SECOND + WAITERS * 30 },
  async (tags) => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "work", throughput: { "1s": 5 } });
    await world.putPolicy({ tag: "customer:*", maxConcurrent: 5 });
    await scheduleInBulk(world, WAITERS, () => ({ url: "/plain", tags: ["work"] }));
    await world.advance(30 * SECOND);
    await world.schedule({ url: "/first", tags, priority: "1h" });
    const [acceptedAt, before] = [world.now(), world.target.arrivals.length];
    await world.advanceUntil(() => pathsOf(world, "/first").length > 0, { withinMs: MINUTE });
    expectCompetition(world);
    expect(pathsOf(world).indexOf("/first") - before).toBeLessThanOrEqual(5);
    expect(world.target.arrivalsAt("/first")[0].at - acceptedAt).toBeLessThan(1500);
  },
);

async function pausedWorld(policy: object) {
  const world = await competingWorld();
  await world.putPolicy({ tag: "work", ...policy });
  const paused = await pause(world, { tag: "work" });
  const drain = async (count: number) => {
    await world.advance(5 * SECOND);
    await resume(world, paused);
    await untilArrived(world, count);
    return pathsOf(world);
  };
  return { world, drain };
}

test("in a line it stands as if due that much earlier, and no further ahead", async () => {
  const { world, drain } = await pausedWorld({ maxConcurrent: 1 });
  await world.schedule({ url: "/0", tags: "work" });
  await world.advance(MINUTE);
  await world.schedule({ url: "/2", tags: "work" });
  await world.advance(MINUTE);
  await world.schedule({ url: "/3", tags: "work", priority: "30s" });
  await world.schedule({ url: "/1", tags: "work", priority: 90 });
  expect(await drain(4)).toEqual(numbered(4));
});

test("a waiter that is given a head start moves up", async () => {
  const { world, drain } = await pausedWorld({ maxConcurrent: 1 });
  const ids = await scheduleEach(world, 3, (n) => ({ url: `/${(n + 1) % 3}`, tags: "work" }));
  await world.advance(5 * SECOND);
  await ok(world.api("PATCH", `/triggers/${ids[2]}`, { json: { prioritySeconds: 60 } }));
  expect(await drain(3)).toEqual(numbered(3));
});

test("it never leaves early", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "work", maxConcurrent: 1 });
  const { scheduledAt } = await world.schedule({ at: "now | add 10m", tags: "work", priority: "365d" });
  await world.advance(HOUR);
  expect(world.target.arrivals.map(({ at }) => at >= Date.parse(scheduledAt))).toEqual([true]);
});

test("order outranks it", async () => {
  const { world, drain } = await pausedWorld({ ordered: true });
  await scheduleEach(world, 3, (n) => ({ url: `/${n}`, tags: "work", priority: `${n}h` }));
  expect(await drain(3)).toEqual(numbered(3));
});

test("under fairBy it counts within its own group", async () => {
  const { world, drain } = await pausedWorld({ maxConcurrent: 1, fairBy: "customer:*" });
  for (const customer of ["a", "b"]) {
    await scheduleEach(world, 3, (n) => ({
      url: `/${customer}${n}`,
      tags: ["work", `customer:${customer}`],
      priority: customer === "b" ? `${n + 1}h` : undefined,
    }));
  }
  expect(await drain(6)).toEqual(["/a0", "/b2", "/a1", "/b1", "/a2", "/b0"]);
});

test("a request that always fails cannot keep a breaker open by its head start", async () => {
  const world = await competingWorld();
  const retries = { retryStrategy: "fixed", retryInitialDelaySeconds: 1, retryMaxAttempts: 5 };
  await world.putPolicy({ tag: "work", breakerFailures: 1, breakerProbeSeconds: 10, ...retries });
  world.target.on("/bad", { status: 500 });
  await world.schedule({ url: "/bad", tags: "work", priority: "1d" });
  await world.advance(2 * SECOND);
  await world.schedule({ url: "/good", tags: "work" });
  await world.advance(25 * SECOND);
  expect(pathsOf(world).slice(0, 3)).toEqual(["/bad", "/bad", "/good"]);
});
