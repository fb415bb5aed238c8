import { createWorld, MINUTE, mostInWindow, SECOND } from "../support/world.ts";
import { scheduleInBulk, untilArrived } from "./competing.ts";

export const GLOBAL = { tag: "global", throughput: { "1s": 50 } };
export const PER_CUSTOMER = { tag: "customer:*", throughput: { "1s": 20 } };

export const underGlobal = (customers: number) => (n: number) => ["global", `customer:${n % customers}`];

export const countingWorld = (options = {}) =>
  createWorld({ strict: false, dispatchBatchSize: 1, latencyMs: 4, ...options });
export const byExecutors = { service: "dynamodb", function: "executor" } as const;

/** For a backlog that is due in one second, with `GLOBAL` among its policies. */
export async function callsPerTrigger(count: number, policies: object[], tagsOf: (n: number) => string[]) {
  const world = await countingWorld();
  for (const policy of policies) await world.putPolicy(policy);
  await scheduleInBulk(world, count, (n) => ({ at: world.start + MINUTE, tags: tagsOf(n) }));
  await untilArrived(world, count);
  await world.advance(5 * SECOND);
  const { arrivals } = world.target;
  if (arrivals.length > count || mostInWindow(arrivals, SECOND) > 50)
    throw new Error("Too many requests arrived");
  return world.usage(byExecutors).calls / count;
}
