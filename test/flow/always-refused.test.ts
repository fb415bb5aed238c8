import { describe, expect, test } from "vitest";
import { competingWorld, scheduleEach, secondsAfter } from "../limits/competing.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../support/world.ts";
import { pathsOf } from "./rig.ts";

/** `/huge` is always refused, and three others come due while it holds the tag. */
async function behindHuge(policy = {}, refusal = {}) {
  const world = await competingWorld();
  await world.putPolicy({ tag: "t", on429: "hold", ...policy });
  world.target.on("/huge", { status: 429, ...refusal });
  const { triggerId: huge } = await world.schedule({ url: "/huge", tags: "t" });
  await scheduleEach(world, 3, () => ({ url: "/small", at: "now | add 2s", tags: "t" }));
  return { world, huge };
}

describe("a request that is always refused", () => {
  test.each([
    [{}, 5 + 10 + 20 + 40],
    [{ headers: { "retry-after": "60" } }, 4 * 60],
  ])("with %j delays the others by four waits", async (refusal, seconds) => {
    const { world } = await behindHuge({}, refusal);
    await world.advance(10 * MINUTE);
    expect(secondsAfter(world, world.start, "/small").map(Math.floor)).toEqual(Array(3).fill(seconds));
  });

  test("then leaves the tag open nearly all the time", async () => {
    const { world } = await behindHuge();
    const dueAt = (n: number) => world.start + 100 * SECOND + n * 31 * SECOND;
    await scheduleEach(world, 40, (n) => ({ url: `/later/${n}`, at: dueAt(n), tags: "t" }));
    await world.advance(25 * MINUTE);
    const delays = world.target.arrivalsAt("/later").map(({ at }, n) => at - dueAt(n));
    expect(delays).toHaveLength(40);
    expect(Math.max(...delays)).toBeLessThan(6 * SECOND);
    expect(delays.filter((delay) => delay > SECOND).length).toBeLessThan(5);
  });

  test("is a dead letter after a day in which others were accepted", async () => {
    const { world, huge } = await behindHuge();
    await world.advance(DAY);
    expect(await world.trigger(huge)).toMatchObject({ status: "retrying" });
    await world.advance(5 * MINUTE);
    expect(await world.trigger(huge)).toMatchObject({ outcome: "failed", lastError: "HTTP 429" });
    expect(pathsOf(world, "/huge").length).toBeLessThan(40);
  });

  test("keeps its ordered tag waiting", async () => {
    const { world, huge } = await behindHuge({ ordered: true }, { headers: { "retry-after": "3600" } });
    await world.advance(2 * DAY);
    expect([pathsOf(world, "/small"), (await world.trigger(huge)).status]).toEqual([[], "retrying"]);
  });

  test("lets others through a shared tag, though it has begun its own tag's order", async () => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "t", on429: "hold" });
    await world.putPolicy({ tag: "order", ordered: true });
    world.target.on("/huge", { status: 429 });
    await world.schedule({ url: "/huge", tags: "t,order" });
    await world.schedule({ url: "/small", at: "now | add 2s", tags: "t" });
    await world.advance(2 * MINUTE);
    expect(pathsOf(world, "/small")).toHaveLength(1);
  });
});

test("a target that refuses everything for two days loses nothing, also while it recovers", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "t", on429: "hold", maxConcurrent: 1 });
  await world.schedule({ tags: "t" });
  await world.advance(SECOND);
  world.target.respond({ status: 429, headers: { "retry-after": "3600" } });
  await scheduleEach(world, 4, () => ({ tags: "t" }));
  await world.advance(2 * DAY);
  world.target.respond({}, { status: 429 }, { status: 429 }, { status: 429 }, {});
  await world.advance(3 * HOUR);
  expect((await world.triggers()).map(({ outcome }) => outcome)).toEqual(Array(5).fill("succeeded"));
});
