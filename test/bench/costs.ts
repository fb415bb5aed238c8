/** Counts every SDK call and invocation on the fake clock, and prices them. */
import { FUNCTIONS } from "../../shared/topology.ts";
import { createWorld, DAY, HOUR, MINUTE, SECOND, type World } from "../support/world.ts";
import { CPU_MS_PER_CALL, MEGABYTES_PER_CPU, ROUND_TRIP_MS, TARGET_MS } from "./assumptions.ts";
import { BODY, HEADERS } from "./contender.ts";
import { printTable } from "./report.ts";

/** Dollars per million, us-east-1. */
const PRICES = {
  "Write units": 0.625,
  "Read units": 0.125,
  "API calls": 3.5,
  "SQS calls": 0.4,
  Schedules: 1,
  Invocations: 0.2,
  "GB-seconds": 13.3,
};

/** An SQS mapping's five pollers each ask again every 20 s. */
const IDLE_POLLS_PER_MINUTE = 15;

const TRIGGER = { url: "/hook", body: BODY, headers: HEADERS };

function countsOf(world: World) {
  const { writeUnits, readUnits } = world.usage({ service: "dynamodb" });
  const invocationsOf = (...names: string[]) =>
    world.invocations.filter((invocation) => names.includes(invocation.function));
  const gigabyteSeconds = Object.entries(FUNCTIONS).map(([name, { memoryMegabytes }]) => {
    const waitingMs = invocationsOf(name).reduce(
      (total, { startedAt, endedAt }) => total + endedAt - startedAt,
      0,
    );
    const workingMs =
      (world.usage({ function: name }).calls * CPU_MS_PER_CALL * MEGABYTES_PER_CPU) / memoryMegabytes;
    return ((waitingMs + workingMs) / 1000) * (memoryMegabytes / 1024);
  });
  return {
    "Write units": writeUnits,
    "Read units": readUnits,
    "API calls": invocationsOf("schedule", "api").length,
    // The mapping receives and deletes once for each of the dispatcher's batches.
    "SQS calls":
      world.usage({ service: "sqs" }).calls +
      world.usage({ service: "scheduler" }).calls +
      2 * invocationsOf("dispatcher").length,
    Schedules: world.usage({ service: "scheduler" }).calls,
    Invocations: world.invocations.length,
    "GB-seconds": gigabyteSeconds.reduce((total, part) => total + part),
  };
}

const dollarsFor = (counts: object) =>
  Object.entries(PRICES).reduce((total, [name, price]) => total + counts[name] * price, 0);

async function singly(world: World, aheadMs: number, fieldsOf = (_n: number) => ({})) {
  for (let n = 0; n < 100; n++) {
    await world.schedule({ ...TRIGGER, at: world.clock.now() + aheadMs, ...fieldsOf(n) });
    await world.advance(3137);
  }
}

const inBulk = (world: World, fieldsOf = (_n: number) => ({})) =>
  world.bulk(
    Array.from({ length: 1000 }, (_, n) => ({ ...TRIGGER, at: world.start + HOUR, ...fieldsOf(n) })),
  );

const CASES = {
  "Single, within 15 minutes": (world: World) => singly(world, 5 * MINUTE),
  "Single, a day ahead": (world: World) => singly(world, DAY),
  "Single, with a custom key": (world: World) =>
    singly(world, 5 * MINUTE, (n) => ({ customKey: `order-${n}` })),
  "Single, under a rate limit": (world: World) => singly(world, 5 * MINUTE, () => ({ tags: "limited" })),
  "Bulk, for one second": (world: World) => inBulk(world),
  "Bulk, 10 to a second": (world: World) =>
    inBulk(world, (n) => ({ at: world.start + HOUR + (n % 100) * SECOND })),
  "Bulk, with custom keys": (world: World) => inBulk(world, (n) => ({ customKey: `order-${n}` })),
  "Bulk, waiting on 50 a second": (world: World) => inBulk(world, () => ({ tags: ["limited"] })),
};

async function quietWorld() {
  const world = await createWorld({ strict: false, sweeper: "off", latencyMs: ROUND_TRIP_MS });
  world.target.respond({ latencyMs: TARGET_MS, headers: { "content-type": "text/plain" } });
  await world.putPolicy({ tag: "limited", throughput: { "1s": 50 } });
  await world.advance(MINUTE);
  world.calls.length = 0;
  world.invocations.length = 0;
  return world;
}

export async function costs() {
  const rows = [];
  for (const [name, schedule] of Object.entries(CASES)) {
    const world = await quietWorld();
    await schedule(world);
    await world.advance(2 * DAY);
    const counts = countsOf(world);
    const { arrivals } = world.target;
    const roundTrips = Math.floor((arrivals[0].at % SECOND) / ROUND_TRIP_MS);
    rows.push([
      name,
      ...[...Object.values(counts), dollarsFor(counts)].map((count) => count / arrivals.length),
      roundTrips,
    ]);
  }
  printTable(
    "Per delivered trigger",
    ["Trigger", ...Object.keys(PRICES), "$ per million", "Round trips after its second"],
    rows,
  );

  const world = await quietWorld();
  await world.sweep();
  await world.advance(MINUTE);
  const minute = countsOf(world);
  minute["SQS calls"] += IDLE_POLLS_PER_MINUTE;
  const perMonth = (count: number) => count * 30 * 24 * 60;
  printTable(
    "An idle month",
    [...Object.keys(PRICES), "$"],
    [[...Object.values(minute), dollarsFor(minute) / 1e6].map(perMonth)],
  );
}
