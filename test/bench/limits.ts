/** Backlogs behind a limit, on the fake clock: what they cost, and how fast they can go. */
import { FUNCTIONS } from "../../shared/topology.ts";
import { scheduleInBulk, untilArrived } from "../limits/competing.ts";
import { callsPerTrigger, GLOBAL, PER_CUSTOMER, underGlobal } from "../limits/counting.ts";
import type { CallRecord } from "../support/call-path.ts";
import { createWorld, MINUTE, mostInWindow, SECOND, type World } from "../support/world.ts";
import {
  CPU_MS_PER_BATCHED_ITEM,
  CPU_MS_PER_CALL,
  HOP_MS,
  MEGABYTES_PER_CPU,
  ROUND_TRIP_MS,
  TARGET_MS,
} from "./assumptions.ts";
import { printTable } from "./report.ts";

const SLOWNESS = MEGABYTES_PER_CPU / FUNCTIONS.executor.memoryMegabytes;

function itemsIn({ input }: CallRecord) {
  const [batch = []] = Object.values(input.RequestItems ?? {});
  // Of the queries, only those of a line return more than a few items.
  const isOfLine = input.ExpressionAttributeValues?.[":partition"]?.S.startsWith("W#");
  return isOfLine ? input.Limit : (batch.Keys ?? batch).length;
}

/** Each executor makes its calls one after another, at the pace of its share of a CPU. */
function slowDown(world: World) {
  const busyUntil = new Map<string, number>();
  const wait = (call: CallRecord) => {
    const cpuMs = (CPU_MS_PER_CALL + CPU_MS_PER_BATCHED_ITEM * itemsIn(call)) * SLOWNESS;
    const until = Math.max(call.at, busyUntil.get(call.instance) ?? 0) + cpuMs;
    busyUntil.set(call.instance, until);
    return new Promise((resolve) => world.clock.after(Math.round(until - call.at), () => resolve(undefined)));
  };
  world.onCall({ function: "executor" }, wait, { times: Number.POSITIVE_INFINITY });
  world.onMessage(() => [HOP_MS]);
}

async function drain(count: number, limits: object, hasCustomers: boolean) {
  const world = await createWorld({ strict: false, sweeper: "off", latencyMs: ROUND_TRIP_MS });
  world.target.respond({ latencyMs: TARGET_MS });
  await world.putPolicy(PER_CUSTOMER);
  await world.putPolicy({ tag: "global", throughput: { "1s": 0 } });
  await scheduleInBulk(world, count, (n) => ({ tags: hasCustomers ? underGlobal(count)(n) : ["global"] }));
  await world.advance(MINUTE);
  world.calls.length = 0;
  slowDown(world);
  await world.putPolicy({ tag: "global", ...limits });
  await untilArrived(world, count);
  const { arrivals } = world.target;
  // Without the first and last fifth, so that neither the start nor a first full window counts.
  const seconds = (arrivals[count * 0.8].at - arrivals[count * 0.2].at) / SECOND;
  await world.advance(5 * SECOND);
  const { calls, writeUnits } = world.usage({ service: "dynamodb", function: "executor" });
  return [(count * 0.6) / seconds, mostInWindow(arrivals, SECOND), calls / count, writeUnits / count];
}

const DRAINS = [
  ["100 a second", 2000, { throughput: { "1s": 100 } }, false],
  ["300 a second", 6000, { throughput: { "1s": 300 } }, false],
  ["1,000 a second", 10_000, { throughput: { "1s": 1000 } }, false],
  ["10,000 a second", 10_000, { throughput: { "1s": 10_000 } }, false],
  ["Cap of 1,000", 10_000, { maxConcurrent: 1000 }, false],
  ["10,000 a second, a limited customer tag on each", 10_000, { throughput: { "1s": 10_000 } }, true],
] as const;

export async function limits() {
  const calls = [];
  for (const count of [500, 5000])
    calls.push([`${count}, no other tag`, await callsPerTrigger(count, [GLOBAL], () => ["global"])]);
  for (const policies of [[GLOBAL], [GLOBAL, PER_CUSTOMER]]) {
    for (const customers of [10, 100, 1000]) {
      const name = `1000 over ${customers} ${policies.length > 1 ? "limited" : "unlimited"} customer tags`;
      calls.push([name, await callsPerTrigger(1000, policies, underGlobal(customers))]);
    }
  }
  printTable("Calls per trigger, behind 50 a second", ["Backlog", "Calls"], calls);

  const rates = [];
  for (const [name, ...setting] of DRAINS) rates.push([name, ...(await drain(...setting))]);
  printTable(
    "One tag's backlog",
    ["Limit", "Sent a second", "Most in a second", "Calls", "Write units"],
    rates,
  );
}
