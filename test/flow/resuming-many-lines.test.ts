import { expect, test } from "vitest";
import { createWorld, MINUTE, ok, SECOND } from "../support/world.ts";
import { pause, resume } from "./rig.ts";

test("a shifted backlog of many ordered tags leaves in order and at the usual cost, on a slow table too", async () => {
  const [count, tags] = [1000, 100];
  const world = await createWorld({ latencyMs: 40, strict: false });
  await world.putPolicy({ tag: "key:*", ordered: true });
  const paused = await pause(world, { tag: "events" });
  await world.bulk(
    Array.from({ length: count }, (_, n) => ({ url: `/${n}`, tags: ["events", `key:${n % tags}`] })),
  );
  await world.advance(15 * SECOND);
  for (let cursor: string | undefined; cursor !== null; ) {
    const json = { tag: "events", shift: "10s", cursor };
    cursor = (await ok(world.api("POST", "/triggers/update", { json }))).nextCursor;
  }

  // The executors that are still putting them back in line all find the gate open.
  world.calls.length = 0;
  await resume(world, paused);
  const isCostly = () => world.calls.length > 16 * count;
  await world.advanceUntil(() => world.target.arrivals.length === count || isCostly(), { withinMs: MINUTE });
  expect(isCostly()).toBe(false);
  const sent = world.target.arrivals.map(({ path }) => Number(path.slice(1)));
  for (let tag = 0; tag < tags; tag++) {
    const own = sent.filter((n) => n % tags === tag);
    expect(own).toEqual(own.toSorted((a, b) => a - b));
  }
});
