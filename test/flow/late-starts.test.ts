import { expect, test } from "vitest";
import { competingWorld, untilArrived } from "../limits/competing.ts";
import { MINUTE, SECOND } from "../support/world.ts";
import { pathsOf, pause, resume } from "./rig.ts";

/** Each keeps the request to `/late` from leaving for 3 seconds after it has passed its gates. */
const DELAYS = {
  "its connection": (world) => world.target.on("/late", { connectMs: 3 * SECOND }),
  "its claim": (world) =>
    world.onCall(
      ({ input }) => /\/late.*"running"|"running".*\/late/.test(input.Item?.doc?.S ?? ""),
      () => world.clock.sleep(3 * SECOND),
    ),
};

test.each(Object.keys(DELAYS))("a pause stops a request that is waiting for %s", async (delay) => {
  const world = await competingWorld();
  DELAYS[delay](world);
  const { triggerId } = await world.schedule({ url: "/late", tags: "t" });
  await world.advance(SECOND);
  const paused = await pause(world, { tag: "t" });
  await world.advance(10 * SECOND);
  expect(pathsOf(world)).toEqual([]);

  await resume(world, paused);
  await world.advance(10 * SECOND);
  expect(await world.executions({ triggerId })).toMatchObject([{ attemptNumber: 1, responseStatus: 200 }]);
});

test.each(Object.keys(DELAYS))(
  "another executor's 429 stops a request that is waiting for %s",
  async (delay) => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "t", on429: "hold" });
    DELAYS[delay](world);
    world.target.on("/refused", { status: 429, headers: { "retry-after": "10" } }, {});
    await world.schedule({ url: "/late", tags: "t" });
    await world.advance(SECOND);
    await world.schedule({ url: "/refused", tags: "t" });
    await untilArrived(world, 3);
    const [refused, next] = world.target.arrivals;
    expect(next.at - refused.answeredAt).toBeGreaterThanOrEqual(10 * SECOND);
  },
);

test("an executor outlasts the second look at the policies of a request that has timed out meanwhile", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "t", maxConcurrent: 1, requestTimeoutSeconds: 5 });
  world.target.on("/late", { connectMs: 3 * SECOND });
  const { triggerId } = await world.schedule({ url: "/late", tags: "t" });
  await world.advance(SECOND);
  const slowRead = world.onCall(
    ({ function: name, input }) => name === "executor" && input.Key?.pk.S.startsWith("C#"),
    () => world.clock.sleep(10 * SECOND),
  );
  await world.advance(30 * SECOND);
  expect(slowRead.hits).toBe(1);
  expect(await world.executions({ triggerId })).toMatchObject([{ attemptNumber: 1, responseStatus: 200 }]);
});

test.each([
  ["another tag's policy", (world, n) => world.putPolicy({ tag: `other${n}`, maxConcurrent: 1 })],
  ["another tag's pause", (world, n) => pause(world, { tag: `other${n}` })],
  ["a higher rate", (world, n) => world.putPolicy({ tag: "t", throughput: { "1s": 10 + n } })],
])("%s each second does not keep back a request that is slow to connect", async (_, change) => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "t", throughput: { "1s": 10 } });
  DELAYS["its connection"](world);
  await world.schedule({ url: "/late", tags: "t" });
  for (let n = 0; n < 4; n++) {
    await change(world, n);
    await world.advance(SECOND);
  }
  expect(pathsOf(world)).toEqual(["/late"]);
});

test.each([{ throughput: { "1s": 0 } }, { throughput: { "1s": 10, "1h": 1 } }])(
  "the stricter limit %j stops a request that is slow to connect",
  async (limits) => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "t", throughput: { "1s": 10 } });
    DELAYS["its connection"](world);
    await world.schedule({ url: "/prompt", tags: "t" });
    await world.schedule({ url: "/late", tags: "t" });
    await world.advance(SECOND);
    await world.putPolicy({ tag: "t", ...limits });
    await world.advance(MINUTE);
    expect(pathsOf(world)).toEqual(["/prompt"]);
  },
);
