import { describe, expect, test } from "vitest";
import { MINUTE, mostInFlight, mostInWindow, ok, SECOND } from "../support/world.ts";
import { competingWorld, scheduleInBulk, secondsAfter } from "./competing.ts";

const rate = (limit: number, window = "1s") => ({ throughput: { [window]: limit } });

/** Each tag has a backlog that is younger than `/all`, which has every tag. No two gain room at the same moment. */
async function saturated(policies: object[], waiting: number, latencyMs = 10) {
  const world = await competingWorld();
  const tags = policies.map((_, n) => `t${n}`);
  for (const [n, tag] of tags.entries()) await world.putPolicy({ tag, ...policies[n] });
  world.target.respond({ latencyMs });
  for (const tag of tags) {
    const { throughput = {}, maxConcurrent } = policies[tags.indexOf(tag)];
    const room = maxConcurrent ?? Object.values(throughput)[0];
    await scheduleInBulk(world, room, () => ({ url: `/${tag}`, tags: [tag] }));
    await world.advance(300);
  }
  const { triggerId } = await world.schedule({ url: "/all", tags });
  const dueAt = world.clock.now();
  for (const tag of tags) await scheduleInBulk(world, waiting, () => ({ url: `/${tag}`, tags: [tag] }));
  const arrivalsWith = (tag: string) =>
    world.target.arrivals.filter(({ path }) => path === "/all" || path === `/${tag}`);
  return { world, triggerId, dueAt, arrivalsWith };
}

describe("the oldest at several saturated tags", () => {
  test.each([
    ["two rates", [rate(5), rate(5)], 100, 10, 2.5],
    ["two rates of one", [rate(1, "1m"), rate(1, "1m")], 10, 10, 121],
    ["two rates that keep a log", [rate(40, "5s"), rate(40, "5s")], 200, 10, 11],
    ["a slow and a fast rate", [rate(1, "1m"), rate(1, "7s")], 40, 10, 128],
    ["three rates", [rate(2), rate(2), rate(2)], 30, 10, 3.5],
    ["two caps", [{ maxConcurrent: 1 }, { maxConcurrent: 1 }], 10, 20 * SECOND, 41],
    ["a cap and a rate", [{ maxConcurrent: 1 }, rate(1, "30s")], 20, 7 * SECOND, 68],
    ["a rate and a fair one", [rate(1), { ...rate(1), fairBy: "c:*" }], 30, 10, 4],
  ])(
    "leaves within one more window or slot of each: %s",
    async (_, policies, waiting, latencyMs, seconds) => {
      const { world, dueAt, arrivalsWith } = await saturated(policies, waiting, latencyMs);
      await world.advance(seconds * SECOND);
      expect(secondsAfter(world, dueAt, "/all")).toHaveLength(1);
      for (const [n, { throughput = {}, maxConcurrent }] of policies.entries()) {
        const arrivals = arrivalsWith(`t${n}`);
        if (maxConcurrent) expect(mostInFlight(arrivals)).toBe(maxConcurrent);
        for (const [window, limit] of Object.entries(throughput)) {
          const lengthMs = Number.parseInt(window, 10) * (window.endsWith("m") ? MINUTE : SECOND);
          expect(mostInWindow(arrivals, lengthMs)).toBe(limit);
        }
      }
    },
  );

  test("does not make the faster tag wait for the slower", async () => {
    const { world } = await saturated([rate(1, "1h"), rate(1)], 100);
    await world.advance(MINUTE);
    expect(world.target.arrivalsAt("/t1").length).toBeGreaterThan(55);
  });

  test("leaves the room that was kept for it to others, if it is cancelled", async () => {
    const { world, triggerId } = await saturated([rate(1, "1m"), rate(1, "1m")], 5);
    await world.advance(90 * SECOND);
    await ok(world.cancel(triggerId));
    await world.advance(35 * SECOND);
    expect(["/t0", "/t1"].map((path) => world.target.arrivalsAt(path).length)).toEqual([3, 2]);
  });

  const isKeeping = ({ input }) => input.Item?.pk.S.startsWith("G#") && JSON.parse(input.Item.doc.S).kept;
  const cancel = (world, id: string) => world.cancel(id);
  const postpone = (world, id: string) =>
    world.api("PATCH", `/triggers/${id}`, { json: { scheduledAt: "now | add 1d" } });

  test.each([
    ["a cancel", cancel, false],
    ["an edit", postpone, false],
    ["a cancel that races the gate", cancel, true],
  ])("leaves a slot that was kept for it to others at once, after %s", async (_, change, isRacing) => {
    const { world, triggerId } = await saturated(
      [{ maxConcurrent: 1 }, { maxConcurrent: 1 }],
      10,
      20 * SECOND,
    );
    const act = async () => void (await ok(change(world, triggerId)));
    const hook = world.onCall(isKeeping, isRacing ? act : () => undefined);
    await world.advanceUntil(() => hook.hits > 0);
    await world.advance(SECOND);
    if (!isRacing) await act();
    await world.advance(SECOND);
    expect(world.target.inFlight).toBe(2);
    expect(world.target.arrivalsAt("/all")).toEqual([]);
  });
});

describe("room that is kept for a slot of another tag", () => {
  /** `rated` keeps its one start a minute for `/all`, while `/capped` has that tag's slot for a long time. */
  async function keeping(policy = {}, fields = {}, answer = {}) {
    const world = await competingWorld();
    await world.putPolicy({ tag: "capped", maxConcurrent: 1, requestTimeoutSeconds: 800, ...policy });
    await world.putPolicy({ tag: "rated", ...rate(1, "1m") });
    world.target.on("/capped", { latencyMs: 10 * SECOND }, answer);
    await world.bulk(["capped", "rated"].map((tag) => ({ url: `/${tag}`, tags: [tag] })));
    await world.advance(SECOND);
    await world.schedule({ url: "/all", tags: "capped,rated" });
    await world.advance(SECOND);
    await scheduleInBulk(world, 3, () => ({ url: "/capped", tags: ["capped"], ...fields }));
    await scheduleInBulk(world, 9, () => ({ url: "/rated", tags: ["rated"] }));
    await world.advance(2 * MINUTE);
    expect(world.target.arrivalsAt("/rated")).toHaveLength(1);
    return world;
  }

  test("is also kept while a job has that slot", async () => {
    const world = await keeping({}, { ackTimeoutSeconds: 150 }, { status: 202 });
    await world.advance(2 * MINUTE);
    expect(world.target.arrivalsAt("/all")).toHaveLength(1);
  });

  test.each(["kill-before", "kill-after"])(
    "goes to others once that slot is free, if the cancel of its waiter met a %s",
    async (fault) => {
      const world = await keeping({}, { ackTimeoutSeconds: 150 }, { status: 202 });
      const { id } = (await world.triggers()).find(({ url }) => url.endsWith("/all"));
      const hook = world.onCall({ operation: "BatchWriteItem" }, fault);
      await world.cancel(id);
      await world.advance(2 * MINUTE);
      expect(hook.hits).toBe(1);
      expect(world.target.arrivalsAt("/all")).toEqual([]);
      expect(world.target.arrivalsAt("/rated").length).toBeGreaterThan(1);
    },
  );

  test("goes to others when that tag is paused", async () => {
    const world = await keeping({}, {}, { hang: true });
    await ok(world.api("POST", "/pauses", { json: { tag: "capped" } }));
    await world.advance(SECOND);
    expect(world.target.arrivalsAt("/rated")).toHaveLength(2);
  });

  test("goes to others when that tag is held", async () => {
    const world = await keeping({ on410: "disable" }, {}, { status: 410, latencyMs: 2 * MINUTE });
    await world.advance(10 * SECOND);
    expect(world.target.arrivalsAt("/rated")).toHaveLength(2);
  });
});

test("under steady overload of two tags, those that have both go in their turn", async () => {
  const world = await competingWorld();
  for (const tag of ["a", "b"]) await world.putPolicy({ tag, ...rate(5) });
  for (let second = 0; second < 20; second++) {
    for (const tag of ["a", "b"]) {
      await scheduleInBulk(world, 7, () => ({ url: `/${tag}`, tags: [tag] }));
      await world.advance(450);
    }
    if (second % 4 === 1 && second < 12) await world.schedule({ url: "/both", tags: "a,b" });
  }
  expect(world.target.arrivalsAt("/both")).toHaveLength(3);
});
