import { expect, test } from "vitest";
import { createWorld, ok, SECOND, type World } from "../support/world.ts";

const times = (count: number, tags: string[]) => Array.from({ length: count }, () => ({ tags }));
const pause = (world: World, tag?: string) => ok(world.api("POST", "/pauses", { json: { tag } }));

async function waitingByPause(world: World) {
  const { pauses } = await ok(world.api("GET", "/pauses"));
  return Object.fromEntries(pauses.map(({ tag, waiting }) => [tag, waiting]));
}

async function listedTags(world: World) {
  const all = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await ok(world.api("GET", `/tags?limit=1&cursor=${cursor}`));
    all.push(...page.tags);
    cursor = page.nextCursor;
  }
  return all;
}

test("a pause counts the triggers that it stops", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "api", throughput: { "1s": 100 } });
  await pause(world, "customer:*");
  await pause(world, "customer:1");
  await pause(world, "idle");
  await world.bulk([...times(3, ["customer:1"]), ...times(4, ["api", "customer:2"]), ...times(2, ["api"])]);
  await world.advance(5 * SECOND);
  expect(await waitingByPause(world)).toEqual({ "customer:*": 7, "customer:1": 3, idle: 0 });
});

test("what a project's pause stops is counted in the pause, and under each tag", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "limited", maxConcurrent: 1 });
  await pause(world);
  await world.bulk([...times(5, []), ...times(3, ["a", "b"]), ...times(1, ["b"]), ...times(2, ["limited"])]);
  await world.advance(5 * SECOND);
  expect(await waitingByPause(world)).toEqual({ null: 11 });
  expect((await listedTags(world)).map(({ tag, waiting }) => [tag, waiting])).toEqual([
    ["(untagged)", 5],
    ["a", 3],
    ["b", 4],
    ["limited", 2],
  ]);
  expect(await world.tag("b")).toMatchObject({
    waiting: 4,
    oldestWaitingAt: new Date(world.start).toISOString(),
  });
});

test("a held tag is listed though nothing waits for it, until it is released", async () => {
  const world = await createWorld();
  world.target.on("/down", { status: 500 });
  await world.putPolicy({ tag: "a", breakerFailures: 1 });
  await world.schedule({ url: "/down", tags: ["a"] });
  await world.advance(5 * SECOND);
  expect(await listedTags(world)).toMatchObject([{ tag: "a", waiting: 0, hold: { reason: "breaker" } }]);
  await ok(world.api("DELETE", "/tags/a/hold"));
  await world.advance(SECOND);
  expect(await listedTags(world)).toEqual([]);
});
