import { describe, expect, test } from "vitest";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { iso } from "./checks.ts";

test.each([
  ["run early", "POST", "/run", undefined],
  ["cancelled", "POST", "/cancel", undefined],
  ["moved", "PATCH", "", { scheduledAt: "now | add 8h" }],
])("a cron whose pending instance was %s promises the run after it", async (_, method, path, json) => {
  const world = await createWorld();
  const { triggerId } = await world.schedule({ at: "cron(0 18 * * *)" });
  await world.advance(SECOND);
  expect((await world.trigger(triggerId)).scheduledAt).toBe(iso(world.start + 6 * HOUR));
  const [instance] = await world.triggers({ recurringId: triggerId });
  await ok(world.api(method, `/triggers/${instance.id}${path}`, { json }));
  await world.advance(MINUTE);

  const next = iso(world.start + DAY + 6 * HOUR);
  expect(await world.trigger(triggerId)).toMatchObject({ scheduledAt: next, nextAttemptAt: next });
  expect(await world.triggers({ kind: "recurring" })).toMatchObject([{ scheduledAt: next }]);
  const { dueNext } = await ok(world.api("GET", "/overview"));
  expect(dueNext.map(({ nextAttemptAt }) => nextAttemptAt)).not.toContain(iso(world.start + 6 * HOUR));
});

test("a cron shows the expiry of its runs", async () => {
  const world = await createWorld();
  const [{ triggerId }] = await world.bulk([{ scheduledAt: "cron(0 18 * * *)", expiresAt: "now | add 1h" }]);
  expect(await world.trigger(triggerId)).toMatchObject({ expiresAt: null, cronExpiresAt: "now | add 1h" });
});

test("the overview counts retries that were made, and none that was cancelled", async () => {
  const world = await createWorld();
  world.target.respond({ status: 500 });
  await world.putPolicy({
    tag: "a",
    retryStrategy: "fixed",
    retryInitialDelaySeconds: 60,
    retryMaxAttempts: 2,
  });
  const [{ triggerId }] = await world.bulk([{ tags: ["a"] }, { tags: ["a"] }]);
  await world.advance(10 * SECOND);
  await world.cancel(triggerId);
  await world.advance(5 * MINUTE);
  const { buckets } = await ok(world.api("GET", "/overview"));
  const total = (name: string) => buckets.reduce((sum, bucket) => sum + bucket[name], 0);
  expect(["failed", "deadLetters", "retries"].map(total)).toEqual([3, 1, 1]);
});

test("the overview says when it gave up looking for what a pattern has due", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "customer:*", maxConcurrent: 1 });
  const overview = () => ok(world.api("GET", "/overview?tag=customer:*"));
  expect(await overview()).toMatchObject({ dueNext: [], dueNextIsPartial: false });
  for (const count of [1000, 100]) await world.bulk(Array(count).fill({ scheduledAt: "now | add 1h" }));
  await world.bulk([{ scheduledAt: "now | add 2h", tags: ["customer:1"] }]);
  await world.advance(SECOND);
  expect(await overview()).toMatchObject({ dueNext: [], dueNextIsPartial: true });
});

test("failedSince and failedUntil bound when a trigger became a dead letter", async () => {
  const world = await createWorld();
  world.target.respond({ status: 500 });
  await world.bulk([0, 1, 2].map((hours) => ({ title: `${hours}`, scheduledAt: `now | add ${hours}h` })));
  await world.advance(3 * HOUR);
  const [failedSince, failedUntil] = [iso(world.start + 30 * MINUTE), iso(world.start + 90 * MINUTE)];
  expect(await world.triggers({ failedSince, failedUntil })).toMatchObject([{ title: "1" }]);
  expect(await world.triggers({ failedUntil })).toHaveLength(2);
  expect(await ok(world.api("POST", "/triggers/replay", { json: { failedUntil } }))).toMatchObject({
    count: 2,
  });
  const reversed = await world.api("GET", `/triggers?failedSince=${failedUntil}&failedUntil=${failedSince}`);
  expect(reversed.body).toMatchObject({ field: "failedSince" });
});

describe("a key that is created with an idempotency key", () => {
  const create = (world, name = "Job", headers = {}) =>
    world.api("POST", "/keys", { json: { name }, headers: { "ttr-idempotency-key": "one", ...headers } });

  test("is made once and given again for a day, though the table never holds it", async () => {
    const world = await createWorld();
    const [first, racing] = await Promise.all([ok(create(world)), ok(create(world))]);
    expect([racing, await ok(create(world))]).toEqual([first, first]);
    expect((await ok(world.api("GET", "/keys"))).keys).toHaveLength(2);
    expect(
      (await ok(world.api("GET", "/project", { headers: { "ttr-api-key": first.apiKey } }))).key,
    ).toEqual(first.key);
    expect(JSON.stringify(await world.items())).not.toContain(first.apiKey.slice(-40));
    expect((await create(world, "Another")).status).toBe(409);
    await world.advance(DAY + MINUTE);
    expect((await ok(create(world))).apiKey).not.toBe(first.apiKey);
  });

  test("is not given to another admin key", async () => {
    const world = await createWorld();
    const first = await ok(create(world));
    const other = await ok(world.api("POST", "/keys", { json: { name: "Other", role: "admin" } }));
    expect((await ok(create(world, "Job", { "ttr-api-key": other.apiKey }))).apiKey).not.toBe(first.apiKey);
  });
});

test.each([
  [{ at: "cron(0 18 * * *)", maxRuns: 1 }, { remainingRuns: 0 }],
  [{ at: "rrule(FREQ=DAILY;BYHOUR=18;COUNT=1)" }, {}],
])("%j promises no run once its last was made early", async (item, shown) => {
  const world = await createWorld();
  const [{ triggerId }] = await world.bulk([item]);
  await world.advance(SECOND);
  const [instance] = await world.triggers({ recurringId: triggerId });
  await ok(world.api("POST", `/triggers/${instance.id}/run`));
  for (const wait of [MINUTE, DAY]) {
    await world.advance(wait);
    expect(await world.trigger(triggerId)).toMatchObject({
      status: "completed",
      nextAttemptAt: null,
      ...shown,
    });
  }
  expect(world.target.arrivals).toHaveLength(1);
});
