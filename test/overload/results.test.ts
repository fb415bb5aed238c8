/** Overload makes Duecall late, never wrong. */
import { describe, expect, test } from "vitest";
import { readItem, soleItem } from "../../shared/store/items.ts";
import { attemptsOf, EXECUTOR_DIED, fixedRetries, range } from "../firing/rig.ts";
import { seededRandom } from "../support/seeded-random.ts";
import { createWorld, MINUTE, newTable, SECOND, type World } from "../support/world.ts";

const ALWAYS = { times: Number.POSITIVE_INFINITY };
const isWrite = ({ operation }) => /Put|Update|Write|Delete/.test(operation);
const isAnyCall = () => true;

const strike = (fault, isChosen, chance = 1) => {
  const random = seededRandom(1);
  return (world: World) =>
    world.onCall(
      { service: "dynamodb", where: (call) => isChosen(call) && random.chance(chance) },
      fault,
      ALWAYS,
    ).remove;
};

/** Each begins an outage, and gives the function that ends it. */
const OUTAGES = {
  "throttled writes": strike("throttle", isWrite),
  "throttling of nine writes in ten": strike("throttle", isWrite, 0.9),
  errors: strike("fail-before", isAnyCall),
  "errors after the call took effect": strike("fail-after", isAnyCall),
  "errors that the SDK does not repeat": strike("deny", isAnyCall),
  "a table with almost no capacity": (world: World) => {
    world.setWriteUnits({ table: 1, partition: 1 });
    return () => world.setWriteUnits(undefined);
  },
};

async function expectEachDeliveredOnce(world: World, project, count: number) {
  const executions = await project.executions();
  expect(executions.map(({ responseStatus, errorMessage }) => responseStatus ?? errorMessage)).toEqual(
    Array(count).fill(200),
  );
  const triggers = await project.triggers();
  expect(triggers.map(({ outcome }) => outcome)).toEqual(Array(count).fill("succeeded"));
  for (const { url } of triggers)
    expect(world.target.arrivals.filter((each) => each.url === url)).toHaveLength(1);
}

describe.each(Object.entries(OUTAGES))("60 s of %s", (_, begin) => {
  test("loses, repeats and fails no request that is in flight or comes due, in either project", async () => {
    const world = await createWorld({ latencyMs: 8 });
    const other = await world.addProject();
    // They are answered just inside their timeout, so their leases run out halfway through the outage.
    world.target.respond({ latencyMs: 4900 });
    const timeout = { requestTimeoutSeconds: 5 };
    await world.putPolicy({ tag: "retried", ...fixedRetries(1, timeout) });
    await world.putPolicy({ tag: "capped", maxConcurrent: 4, ...timeout });
    await other.putPolicy({ tag: "once", ...timeout });
    const at = world.start + 10 * SECOND;
    await world.bulk(range(20).map((n) => ({ at, url: `/a/${n}`, tags: [n < 12 ? "retried" : "capped"] })));
    await other.bulk(
      range(12).map((n) => ({ at: at + (n >> 2) * 20 * SECOND, url: `/b/${n}`, tags: ["once"] })),
    );
    await world.advanceTo(at + 4800);
    expect(world.target.inFlight).toBe(20);

    const end = begin(world);
    await world.advance(MINUTE);
    end();
    await world.advance(5 * MINUTE);
    await expectEachDeliveredOnce(world, world, 20);
    await expectEachDeliveredOnce(world, other, 12);
  });
});

async function oneInFlight(timeoutSeconds = 5, options = {}) {
  const world = await createWorld(options);
  world.target.respond({ latencyMs: SECOND });
  await world.putPolicy({ tag: "t", requestTimeoutSeconds: timeoutSeconds });
  const { triggerId } = await world.schedule({ tags: "t", at: "now | add 5s" });
  return { world, triggerId, dueAt: world.start + 5 * SECOND };
}

test("a result outlasts ten minutes of throttling, and the reaper that finds the table back first", async () => {
  const { world, dueAt } = await oneInFlight();
  await world.advanceTo(dueAt + 500);
  const [{ instance }] = world.target.arrivals;
  const end = OUTAGES["throttled writes"](world);
  await world.advance(10 * MINUTE);
  const own = world.onCall((call) => call.instance === instance, "throttle", ALWAYS);
  end();
  await world.advance(20 * SECOND);
  own.remove();
  await world.advance(3 * MINUTE);
  await expectEachDeliveredOnce(world, world, 1);
});

test("an executor that did die during an outage has its attempt closed after it", async () => {
  const { world, triggerId, dueAt } = await oneInFlight();
  await world.advanceTo(dueAt + 500);
  world.kill("executor");
  const end = OUTAGES["throttling of nine writes in ten"](world);
  await world.advance(2 * MINUTE);
  end();
  await world.advance(4 * MINUTE);
  expect(await attemptsOf(world, triggerId)).toMatchObject([{ errorMessage: EXECUTOR_DIED }]);
});

test("a claim that was stored unnoticed is not sent on what is left of its lease", async () => {
  const { world, triggerId, dueAt } = await oneInFlight(100);
  world.target.respond({ latencyMs: 99 * SECOND });
  let end: () => void;
  world.onCall({ where: ({ input }) => input.Item?.doc.S.includes('"running"') }, () => {
    end = OUTAGES["errors after the call took effect"](world);
    return "fail-after";
  });
  await world.advanceTo(dueAt + SECOND);
  expect(world.items().find(({ pk }) => pk.endsWith(triggerId)).doc).toContain('"running"');
  await world.advance(2 * MINUTE);
  end();
  await world.advance(5 * MINUTE);
  await expectEachDeliveredOnce(world, world, 1);
});

test("a claim that waited until the timeout no longer fits is left to another executor", async () => {
  const { world, dueAt } = await oneInFlight(840, { sweeper: "off" });
  world.target.respond({ latencyMs: 839 * SECOND });
  await world.advanceTo(dueAt - 150);
  const end = OUTAGES["throttled writes"](world);
  await world.advance(70 * SECOND);
  end();
  await world.advance(20 * MINUTE);
  await expectEachDeliveredOnce(world, world, 1);
});

test.each(["GetItem", "PutItem", "SendMessageBatch"])(
  "a minute's failure of an executor's %s needs no sweeper to make up for it",
  async (operation) => {
    const world = await createWorld({ sweeper: "off" });
    world.target.respond({ status: 500 }, {});
    await world.putPolicy({ tag: "t", ...fixedRetries(1) });
    const { triggerId } = await world.schedule({ tags: "t", at: "now | add 5s" });
    const outage = world.onCall({ function: "executor", operation }, "fail-before", ALWAYS);
    await world.advance(65 * SECOND);
    outage.remove();
    await world.advance(15 * SECOND);
    expect(await world.trigger(triggerId)).toMatchObject({ outcome: "succeeded", attempts: 2 });
  },
);

test("a throttled executor records its results before it claims much more", async () => {
  const world = await createWorld({ latencyMs: 8, sweeper: "off" });
  const at = world.start + 10 * SECOND;
  await world.bulk(range(100).map((n) => ({ at, url: `/${n}` })));
  world.setWriteUnits(newTable(0.002));
  // The first tries, and the SDK's repeats of them, go before anything is known of the table.
  await world.advanceTo(at + 15 * SECOND);
  const unrecorded = [];
  while (world.target.arrivals.length < 100 && world.now() < at + 5 * MINUTE) {
    await world.advance(SECOND);
    unrecorded.push(world.items().filter(({ doc }) => doc?.includes('"status":"running"')).length);
  }
  expect(unrecorded.length).toBeGreaterThan(10);
  expect(Math.max(...unrecorded)).toBeLessThanOrEqual(10);
  await world.advance(MINUTE);
  await expectEachDeliveredOnce(world, world, 100);
});

test("the dashboard's counts outlast throttling too", async () => {
  const { world, dueAt } = await oneInFlight();
  await world.advanceTo(dueAt);
  const outage = world.onCall({ operation: "UpdateItem" }, "throttle", ALWAYS);
  await world.advance(MINUTE);
  outage.remove();
  await world.advance(10 * SECOND);
  expect(world.items().filter(({ pk }) => pk === `S#${world.projectId}`)).toMatchObject([{ succeeded: 1 }]);
});

test("the SDK repeats a call however many have been throttled with it", async () => {
  const world = await createWorld();
  world.onCall({ operation: "GetItem" }, "throttle", { times: 150 });
  const reads = range(150).map((n) => readItem(world.services, soleItem(`item ${n}`)));
  expect(await world.run(Promise.all(reads))).toHaveLength(150);
});

test("a drainer whose reservations fail tries ever more rarely, and goes on when the table is back", async () => {
  const world = await createWorld({ latencyMs: 4, sweeper: "off" });
  await world.putPolicy({ tag: "t", throughput: { "1s": 1 } });
  await world.bulk(range(4).map(() => ({ tags: ["t"] })));
  await world.advance(500);
  const isReservation = ({ input }) =>
    input.Item.pk.S.startsWith("G#") && /"unsent":[1-9]/.test(input.Item.doc.S);
  const outage = world.onCall({ operation: "PutItem", where: isReservation }, "fail-before", ALWAYS);
  world.calls.length = 0;
  await world.advance(MINUTE);
  expect(world.target.arrivals).toHaveLength(1);
  expect(world.calls.length).toBeLessThan(1000);
  outage.remove();
  await world.advance(10 * SECOND);
  expect(world.target.arrivals).toHaveLength(4);
});
