import { expect, test } from "vitest";
import { range } from "../firing/rig.ts";
import { createWorld, DAY, MINUTE, ok, SECOND, usualLimits, type World } from "../support/world.ts";

/** A table that takes a twentieth of a new one's writes, and has over a minute's work. */
const LIMITS = usualLimits(0.05);
const COUNT = 1400;

async function withTriggers(aheadMs: number, settings = {}) {
  const world = await createWorld({ latencyMs: 8, limits: LIMITS, settings });
  world.setWriteUnits(undefined);
  for (const _ of range(2))
    await world.bulk(
      range(COUNT / 2).map(() => ({ url: "/bulk", at: world.start + aheadMs, tags: ["many"] })),
    );
  await world.advance(5 * SECOND);
  world.setWriteUnits(LIMITS.writeUnits);
  return world;
}

async function changeAll(world: World, action: string, fields = {}) {
  let cursor: string | undefined;
  do {
    const json = { tag: "many", ...fields, cursor };
    cursor = (await ok(world.api("POST", `/triggers/${action}`, { json }))).nextCursor;
  } while (cursor);
}

const storedTriggers = (world: World) =>
  world.items().filter(({ pk }) => pk.startsWith(`T#${world.projectId}`));

test.each([
  ["an erasure", DAY, "erase", {}, { stored: 0, sent: 0 }],
  ["a shift", DAY, "update", { shift: "1h" }, { stored: COUNT, sent: 0 }],
  ["a replay", -DAY, "replay", {}, { stored: COUNT, sent: COUNT }],
])(
  "beside %s, another project's requests leave within a second",
  async (_, aheadMs, action, fields, expected) => {
    const world = await withTriggers(aheadMs);
    const other = await world.addProject({ name: "other" });
    const times = range(55, world.start + 20 * SECOND, 2 * SECOND);
    await other.bulk(times.map((at) => ({ url: "/other", at })));
    await world.advanceTo(times[0] - SECOND);
    const refusedBefore = world.throttles.writes;

    await changeAll(world, action, fields);
    await world.advanceTo(times.at(-1) + SECOND);
    const lateness = world.target.arrivalsAt("/other").map(({ at }, n) => at - times[n]);
    expect(lateness).toHaveLength(times.length);
    expect(Math.max(...lateness)).toBeLessThan(SECOND);
    // On so small a table each page of a replay is a burst, which looks for the table's limit.
    if (action !== "replay") expect(world.throttles.writes).toBe(refusedBefore);
    const sent = world.target.arrivalsAt("/bulk").length;
    expect({ stored: storedTriggers(world).length, sent }).toEqual(expected);
  },
  180_000,
);

test("work that overloads a smaller table than it was told of slows down, and is finished", async () => {
  const world = await withTriggers(DAY, { tableWriteUnits: "4000" });
  await changeAll(world, "erase");
  await world.advance(3 * MINUTE);
  expect(storedTriggers(world)).toEqual([]);
  expect(world.throttles.writes).toBeLessThan(COUNT);
}, 180_000);
