import { describe, expect, test } from "vitest";
import { expectRefusal } from "../api/checks.ts";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { arrivalSeconds, instanceStatuses } from "./rig.ts";

const create = async (world, item) => (await world.bulk([item]))[0].triggerId;
const patch = (world, id, json) => world.api("PATCH", `/triggers/${id}`, { json });
const post = (world, id, verb, json?) => world.api("POST", `/triggers/${id}/${verb}`, { json });

test("a rate runs at once, then in step, and is completed after its last run", async () => {
  const world = await createWorld();
  const [reply] = await world.bulk([{ at: "rate(90 minutes)", maxRuns: 3 }]);
  expect(Date.parse(reply.scheduledAt)).toBe(world.start);
  await world.advance(HOUR);
  const id = reply.triggerId;
  expect(await world.trigger(id)).toMatchObject({
    schedule: "rate(90 minutes)",
    cron: null,
    remainingRuns: 2,
  });
  await world.advance(DAY);
  expect(arrivalSeconds(world)).toEqual([0, 5400, 10_800]);
  expect(await world.trigger(id)).toMatchObject({ status: "completed", outcome: null, nextAttemptAt: null });
  expect(await world.triggers({ status: "completed", kind: "recurring" })).toMatchObject([{ id }]);
  for (const [verb, status] of Object.entries({
    pause: 410,
    resume: 410,
    cancel: 410,
    run: 409,
    replay: 409,
  }))
    expect((await post(world, id, verb)).status, verb).toBe(status);
  expect((await patch(world, id, { title: "a" })).status).toBe(410);
  expect(world.items().find(({ pk }) => pk.startsWith("T#") && pk.endsWith(id)).ttl).toBeDefined();
});

test("every second Tuesday, three times, of which the last is retried after the trigger is completed", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "a", retryStrategy: "fixed", retryInitialDelaySeconds: 60 });
  world.target.on("/", {}, {}, { status: 500 }, {});
  const at = "rrule(FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;COUNT=3)";
  const id = await create(world, { at, startsAt: "2029-06-05 09:00", timezone: "Europe/Paris", tags: ["a"] });
  await world.advance(34 * DAY);
  expect(world.target.arrivals.map((arrival) => new Date(arrival.at).toISOString().slice(5, 16))).toEqual([
    "06-05T07:00",
    "06-19T07:00",
    "07-03T07:00",
    "07-03T07:01",
  ]);
  expect((await world.trigger(id)).status).toBe("completed");
});

test("declared or scheduled again a day later, a rate and a counted rule stay where they were", async () => {
  const world = await createWorld();
  const items = (title) => [
    { customKey: "rate", url: "/rate", at: "rate(7 hours)", maxRuns: 5, title },
    { customKey: "rule", url: "/rule", at: "rrule(FREQ=DAILY;COUNT=4)", title },
    {
      customKey: "dated",
      url: "/dated",
      at: "rrule(DTSTART:20290601T130000Z RRULE:FREQ=DAILY;COUNT=2)",
      title,
    },
  ];
  await world.declare("s", items("first"));
  await world.advance(DAY + MINUTE);
  expect((await world.declare("s", items("first"))).unchanged).toHaveLength(3);
  await world.bulk(items("second"));
  expect((await world.declare("s", items("third"))).updated).toHaveLength(3);
  for (const days of [5, 60]) {
    await world.advance(days * DAY);
    expect((await world.declare("s", items("third"))).unchanged).toHaveLength(3);
  }
  const hours = (path) => arrivalSeconds(world, path).map((second) => second / 3600);
  expect(["/rate", "/rule", "/dated"].map(hours)).toEqual([
    [0, 7, 14, 21, 28],
    [0, 24, 48, 72],
    [1, 25],
  ]);
});

test("a new schedule starts anew, unless PATCH finds a start that was given", async () => {
  const world = await createWorld();
  const given = await create(world, { url: "/given", at: "rate(1 hour)", startsAt: "now | add 10m" });
  await create(world, { url: "/new", at: "rate(1 hour)", startsAt: "now | add 10m", customKey: "k" });
  await world.advance(15 * MINUTE);
  await ok(patch(world, given, { scheduledAt: "rate(20 minutes)" }));
  await create(world, { url: "/new", at: "rrule(FREQ=MINUTELY;INTERVAL=20;COUNT=2)", customKey: "k" });
  await world.advance(45 * MINUTE);
  expect(arrivalSeconds(world, "/given")).toEqual([600, 1800, 3000]);
  expect(arrivalSeconds(world, "/new")).toEqual([600, 900, 2100]);
});

test("a cron waits for its start, which is included", async () => {
  const world = await createWorld();
  await create(world, { at: "cron(*/10 * * * *)", startsAt: "now | add 30m", maxRuns: 2 });
  await world.advance(2 * HOUR);
  expect(arrivalSeconds(world)).toEqual([1800, 2400]);
});

describe("maxRuns", () => {
  test("counts neither a pause's time nor an extra run", async () => {
    const world = await createWorld();
    const id = await create(world, { at: "cron(* * * * *)", maxRuns: 3 });
    await world.advance(90 * SECOND);
    await ok(post(world, id, "pause", { until: "now | add 5m" }));
    await ok(post(world, id, "run"));
    await world.advance(HOUR);
    expect(arrivalSeconds(world)).toEqual([60, 90, 420, 480]);
  });

  test("counts the runs that an outage missed", async () => {
    const world = await createWorld();
    const id = await create(world, { at: "cron(* * * * *)", maxRuns: 4 });
    world.onCall({ function: "executor" }, "kill-before", { times: Infinity });
    await world.advance(10 * MINUTE);
    world.clearFaults();
    await world.advance(10 * MINUTE);
    expect(await world.triggers({ recurringId: id })).toMatchObject([
      { missedRuns: 3 },
      { outcome: "succeeded" },
    ]);
    expect((await world.trigger(id)).status).toBe("completed");
  });

  test("that is lowered to the runs made ends the trigger and cancels its pending run", async () => {
    const world = await createWorld();
    const id = await create(world, { at: "cron(* * * * *)" });
    await world.advance(150 * SECOND);
    expect((await ok(patch(world, id, { maxRuns: 2 }))).trigger.status).toBe("completed");
    await world.advance(HOUR);
    expect(await instanceStatuses(world, id)).toEqual(["completed", "completed", "cancelled"]);
  });
});

describe("a spread", () => {
  const delayOf = async (world, query) => {
    const { times } = await ok(
      world.api("GET", `/preview?${new URLSearchParams({ scheduledAt: "2029-06-02", ...query })}`),
    );
    return (Date.parse(times[0]) - Date.parse("2029-06-02")) / SECOND;
  };

  test("scatters triggers evenly, by key or else by id, and a repeat keeps each in place", async () => {
    const world = await createWorld();
    const items = Array.from({ length: 400 }, (_, n) => ({
      at: "2029-06-02",
      spreadSeconds: 4,
      customKey: n % 2 ? `k${n}` : undefined,
    }));
    const delaysOf = (replies) =>
      replies.map(({ scheduledAt }) => Date.parse(scheduledAt) - Date.parse("2029-06-02"));
    const replies = await world.bulk(items);
    const delays = delaysOf(replies);
    for (const second of [0, 1, 2, 3])
      expect(delays.filter((ms) => ms === second * SECOND).length).toBeGreaterThan(70);
    const edits = items.map(({ customKey: _, ...item }, n) => ({ ...item, triggerId: replies[n].triggerId }));
    expect(delaysOf(await world.bulk(edits))).toEqual(delays);
  });

  test("moves a relative expiry too, outlasts a PATCH, and is taken off by null", async () => {
    const world = await createWorld();
    const id = await create(world, { at: "2029-06-02", spreadSeconds: 3600, expiresAt: "now | add 1m" });
    const at =
      Date.parse("2029-06-02") + (await delayOf(world, { spreadSeconds: 3600, triggerId: id })) * SECOND;
    const { trigger } = await ok(patch(world, id, { title: "a" }));
    expect([trigger.scheduledAt, trigger.expiresAt].map(Date.parse)).toEqual([at, at + MINUTE]);
    expect((await ok(patch(world, id, { spreadSeconds: null }))).trigger.scheduledAt).toBe(
      "2029-06-02T00:00:00.000Z",
    );
    const tooShort = { at: "2029-06-02", spreadSeconds: 3600, expiresAt: "2029-06-02 00:30" };
    await expectRefusal(world.tryBulk([tooShort]), 400, "before the end of the spread");
  });

  test("delays every run alike, and a new one neither repeats a run nor loses one", async () => {
    const world = await createWorld();
    const [short, long] = [
      await delayOf(world, { spreadSeconds: 60, customKey: "k" }),
      await delayOf(world, { spreadSeconds: 3600, customKey: "k" }),
    ];
    expect(long).toBeGreaterThan(120);
    const id = await create(world, { at: "cron(0 * * * *)", spreadSeconds: 60, customKey: "k" });
    await world.advance(2 * HOUR + MINUTE);
    await ok(patch(world, id, { spreadSeconds: 3600 }));
    await world.advance(2 * HOUR);
    await ok(patch(world, id, { spreadSeconds: null }));
    await world.advance(HOUR);
    expect(arrivalSeconds(world)).toEqual([3600 + short, 7200 + short, 10_800 + long, 14_460, 18_000]);
  });
});
