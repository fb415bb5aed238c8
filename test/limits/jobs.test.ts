import { expect, test } from "vitest";
import { atEachCall, range } from "../firing/rig.ts";
import { ack, heartbeat } from "../support/jobs.ts";
import { isSweepersDoing } from "../support/sweep-timer.ts";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND, type World } from "../support/world.ts";
import {
  competingWorld,
  expectCompetition,
  scheduleEach,
  scheduleInBulk,
  untilArrived,
} from "./competing.ts";

const job = (fields = {}) => ({ tags: ["jobs"], ackTimeoutSeconds: 3600, ...fields });

async function withPolicy(world: World, policy?: object) {
  world.target.respond({ status: 202 });
  if (policy) await world.putPolicy({ tag: "jobs", ...policy });
  await world.advance(SECOND);
  return world;
}

test("a cap is exact over jobs, through competing and dying executors", async () => {
  const world = await competingWorld();
  await withPolicy(world, { maxConcurrent: 5, retryStrategy: "fixed", retryInitialDelaySeconds: 1 });
  const at = world.start + 20 * SECOND;
  await scheduleEach(world, 40, () => ({ at, tags: ["jobs"], headers: { "ttr-ack-timeout": "10m" } }));
  const { arrivals } = world.target;
  let most = 0;
  let killed = 0;
  for (let done = 0; done < 40; done++) {
    await world.advanceUntil(() => arrivals.length > done, { stepMs: 250 });
    await world.advance(done % 2 ? 3 * SECOND : 45);
    if (done % 6 === 2) killed += world.kill("executor");
    most = Math.max(most, arrivals.length - done);
    await ok(ack(world, arrivals[done]));
  }
  await world.advance(HOUR);
  expect([most, arrivals.length]).toEqual([5, 40]);
  expect(await world.tag("jobs")).toMatchObject({ inFlight: 0 });
  expect(killed).toBeGreaterThan(2);
  expectCompetition(world);
}, 120_000);

test.each(["kill-before", "kill-after", "fail-late"] as const)(
  "a slot is neither lost nor freed twice by %s at any of an executor's writes",
  async (fault) => {
    const plays = await atEachCall({ function: "executor", operation: /Put|Write/ }, fault, async (arm) => {
      const world = await withPolicy(await createWorld({ strict: false }), { maxConcurrent: 2 });
      const { arrivals } = world.target;
      await world.bulk([job({ url: "/stays", ackTimeoutSeconds: 86_400 })]);
      await world.advance(SECOND);
      arm(world);
      await world.bulk([job({ url: "/ends", ackTimeoutSeconds: 600 })]);
      await world.advance(5 * MINUTE);
      if (arrivals[1]) await ok(ack(world, arrivals[1]));
      await world.advance(20 * MINUTE);
      world.clearFaults();
      await world.bulk([job({ url: "/later" }), job({ url: "/later" })]);
      await world.advance(MINUTE);
      expect(world.target.arrivalsAt("/later")).toHaveLength(1);
    });
    expect(plays).toBeGreaterThan(5);
  },
  120_000,
);

test("a request that is still open takes one slot, not two", async () => {
  const world = await withPolicy(await createWorld(), { maxConcurrent: 2 });
  world.target.respond({ status: 202, latencyMs: 20_000 });
  await world.bulk(range(3).map((n) => job({ at: `now | add ${n}s` })));
  await world.advance(5 * SECOND);
  expect(world.target.arrivals).toHaveLength(2);
});

test("a job keeps its place in an order", async () => {
  const world = await withPolicy(await createWorld(), { ordered: true });
  await world.bulk(range(3).map((n) => job({ url: `/${n}` })));
  for (const n of range(3)) {
    await world.advance(n === 0 ? 30 * MINUTE : 500);
    expect(world.target.arrivals.map(({ path }) => path)).toEqual(range(n + 1).map((each) => `/${each}`));
    await ok(ack(world, world.target.arrivals[n]));
  }
});

test("a cap counts the jobs from before it, for as long as their heartbeats come", async () => {
  const world = await withPolicy(await createWorld());
  await world.bulk([job({ ackTimeoutSeconds: 7 * 86_400 })]);
  await world.advance(MINUTE);
  const { arrivals } = world.target;
  for (const _ of range(6)) {
    await world.advance(6 * DAY);
    await ok(heartbeat(world, arrivals[0]));
  }
  await withPolicy(world, { maxConcurrent: 1 });
  await world.bulk([job()]);
  await world.advance(HOUR);
  expect(arrivals).toHaveLength(1);
  await ok(ack(world, arrivals[0]));
  await world.advance(SECOND);
  expect(arrivals).toHaveLength(2);
});

const WAITING_JOBS = Number(process.env.DUECALL_TEST_JOBS ?? 500);

test(`${WAITING_JOBS} jobs wait with no executor and no AWS call, at a gate that has not grown`, async () => {
  const world = await withPolicy(await createWorld({ strict: false }), { maxConcurrent: WAITING_JOBS });
  await scheduleInBulk(world, WAITING_JOBS + 1, () => job({ ackTimeoutSeconds: 86_400 }));
  await untilArrived(world, WAITING_JOBS);
  await world.advance(3 * MINUTE);
  world.calls.length = 0;
  await world.advance(20 * HOUR);
  expect(world.calls.filter((call) => !isSweepersDoing(call))).toEqual([]);
  expect(world.host.running()).toEqual([]);
  expect(await world.tag("jobs")).toMatchObject({ inFlight: WAITING_JOBS });

  await ok(ack(world, world.target.arrivals[0]));
  await world.advance(SECOND);
  expect(world.target.arrivals).toHaveLength(WAITING_JOBS + 1);
  expect(world.items().find(({ pk }) => pk.startsWith("G#")).doc.length).toBeLessThan(1024);

  await world.advance(2 * DAY);
  await world.deleteExpiredItems();
  expect(await world.tag("jobs")).toMatchObject({ inFlight: 0 });
  expect(world.items().filter(({ pk, ttl }) => pk.startsWith("J#") && !ttl).length).toBeLessThan(100);
}, 600_000);
