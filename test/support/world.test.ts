import { expect, test } from "vitest";
import { createWorld, DAY, HOUR, MINUTE } from "./world.ts";

const offsets = (world) => world.target.arrivals.map((arrival) => arrival.at - world.start);
const sweepsIn = (world) =>
  world.invocations.filter((invocation) => invocation.function === "sweeper").length;

test("the example at the top of world.ts holds", async () => {
  const world = await createWorld();
  world.target.on("/flaky", { status: 500 }, { status: 200, latencyMs: 2000 });
  await world.putPolicy({ tag: "a", retryStrategy: "fixed", retryInitialDelaySeconds: 5 });
  await world.schedule({ url: "/flaky", at: "now | add 1h", tags: ["a"] });
  await world.advance(2 * HOUR);
  expect(offsets(world)).toEqual([HOUR, HOUR + 5010]);
});

test("a resting sweeper wakes in time to make up for a lost schedule", async () => {
  const world = await createWorld();
  world.dropMessages("schedule");
  await world.schedule({ at: "now | add 400d" });
  await world.advance(401 * DAY);
  expect(offsets(world)).toEqual([400 * DAY]);
  expect(sweepsIn(world)).toBeLessThan(20);
});

test.each([
  ["off", 0],
  ["every minute", 10],
])("with the sweeper %s, ten minutes hold %i sweeps", async (sweeper, sweeps) => {
  const world = await createWorld({ sweeper });
  await world.advance(10 * MINUTE);
  expect(sweepsIn(world)).toBe(sweeps);
});

test("the long lane sends once its task has started, and then stops", async () => {
  const world = await createWorld({ taskStartMs: 50_000 });
  await world.putPolicy({ tag: "long", requestTimeoutSeconds: 3600 });
  await world.schedule({ tags: "long" });
  await world.advance(5 * MINUTE);
  expect(offsets(world)).toEqual([expect.closeTo(50_000, -3)]);
  expect(world.invocations.find((invocation) => invocation.function === "long-lane").outcome).toBe(
    "returned",
  );
});

test("a world can begin at any moment before a sweep", async () => {
  for (let aheadMs = 0; aheadMs < 400; aheadMs += 20) {
    const world = await createWorld({
      start: Date.parse("2029-06-01T12:00:30.500Z") - aheadMs,
      latencyMs: 20,
    });
    await world.advance(1000);
    expect(world.logs.filter(({ level }) => level !== "info")).toEqual([]);
  }
});
