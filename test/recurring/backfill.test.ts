import { expect, test } from "vitest";
import { expectRefusal } from "../api/checks.ts";
import { createWorld, DAY, HOUR, MINUTE, ok } from "../support/world.ts";

const WEEK = { since: "2029-05-01 09:00", until: "2029-05-07" };
const RUNS = [1, 2, 3, 4, 5, 6, 7].map((day) => `2029-05-0${day}T07:00:00.000Z`);

async function setUp(item = {}, options = {}) {
  const world = await createWorld(options);
  await world.putPolicy({ tag: "a", ordered: true });
  const [{ triggerId: id }] = await world.bulk([
    { at: "cron(0 9 * * *)", timezone: "Europe/Paris", ...item },
  ]);
  const backfill = (json, key?) =>
    world.api("POST", `/triggers/${id}/backfill`, { json, headers: { "ttr-idempotency-key": key } });
  const told = () =>
    world.target.arrivals.map(({ headers }) => new Headers(headers).get("duecall-scheduled-at"));
  return { world, id, backfill, told };
}

test("each run of the period is sent now, oldest first, and tells its own time", async () => {
  const { world, id, backfill, told } = await setUp({
    expiresAt: "now | add 5m",
    overlap: "skip",
    maxRuns: 1,
  });
  expect(await ok(backfill({ ...WEEK, dryRun: true }))).toEqual({ count: 7 });
  expect(await ok(backfill(WEEK))).toEqual({ count: 7 });
  await world.advance(MINUTE);
  expect(told()).toEqual(RUNS);
  expect(await world.trigger(id)).toMatchObject({ status: "active", remainingRuns: 1 });
});

test("a repeat of a call that broke off makes each run once, and in order under an ordered tag", async () => {
  const { world, backfill, told } = await setUp({ tags: ["a"] }, { quota: 9 });
  const isFirstRun = ({ function: name, input }) =>
    name === "api" && input.Item?.doc?.S.includes(`"scheduledAt":${Date.parse(RUNS[0])}`);
  world.onCall(isFirstRun, "kill-before");
  expect((await backfill(WEEK, "k")).status).toBeGreaterThanOrEqual(500);
  await world.advance(10_000);
  for (let n = 0; n < 2; n++) expect(await ok(backfill(WEEK, "k"))).toEqual({ count: 7 });
  await world.advance(5 * MINUTE);
  expect(told()).toEqual(RUNS);
  expect((await backfill(WEEK)).body._tag).toBe("QuotaExceeded");
});

test("a rate has no runs before its start, and can be backfilled once it is completed", async () => {
  const { world, backfill } = await setUp({ at: "rate(1 hour)", maxRuns: 2 });
  await world.advance(HOUR + MINUTE);
  expect(await ok(backfill({ since: "now | add -1d", until: "now" }))).toEqual({ count: 2 });
});

test("it takes 1,000 runs, and refuses more, the future and a cancelled trigger", async () => {
  const { world, id, backfill } = await setUp({ at: "cron(0 * * * *)" });
  expect(await ok(backfill({ since: "2029-06-01T12:00Z | add -999h", until: "now", dryRun: true }))).toEqual({
    count: 1000,
  });
  await expectRefusal(
    backfill({ since: "2029-06-01T12:00Z | add -1000h", until: "now" }),
    400,
    "over 1000 runs",
  );
  await expectRefusal(backfill({ since: "now", until: "now | add 1d" }), 400, "future");
  await world.cancel(id);
  await expectRefusal(backfill(WEEK), 410, "cancelled");
  await world.advance(DAY);
  expect(world.target.arrivals).toEqual([]);
});

test("more runs than one executor takes pass a limit oldest first", async () => {
  // The executor with the fewest triggers, which are the newest, has read them first.
  const latencyMs = ({ input }) => JSON.stringify(input).length / 100;
  const item = { at: "cron(0 * * * *)", tags: ["limited"] };
  const { world, backfill, told } = await setUp(item, {
    latencyMs,
    dispatchBatchSize: 1,
    strict: false,
    sweeper: "off",
  });
  await world.putPolicy({ tag: "limited", throughput: { "1m": 5 } });
  await world.advance(5000);
  await ok(backfill({ since: "2029-05-01T00:00Z", until: "2029-05-01T00:00Z | add 109h" }));
  await world.advance(90_000);
  const first = Array.from({ length: 10 }, (_, hour) => `2029-05-01T0${hour}:00:00.000Z`);
  expect(told().toSorted()).toEqual(first);
});
