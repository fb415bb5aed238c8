/** What a message costs beside a trigger, from the call to the stored result, in the world. */
import { ensurePolicy } from "../../shared/projects/own-policies.ts";
import { POLICY_DEFAULTS } from "../../shared/rules/policy-fields.ts";
import { mapConcurrently } from "../../shared/runtime/concurrency.ts";
import { savePolicyItem } from "../../shared/store/policy-items.ts";
import { ok, SECOND, type World } from "../support/world.ts";
import { qstashWorld, urlOf } from "./support.ts";

const COUNT = 10;
const REQUEST = {
  body: JSON.stringify({ event: "reminder", userId: 42 }),
  headers: { "content-type": "application/json" },
};

/** Each sends alone, after a round that warms the instances and makes the keys. */
async function costOf(world: World, send: (n: number) => Promise<unknown>) {
  for (const _ of ["warming", "counted"]) {
    world.calls.length = 0;
    for (let n = 0; n < COUNT; n++) {
      await send(n);
      await world.advance(3 * SECOND);
    }
  }
  const { calls, readUnits, writeUnits } = world.usage();
  return { calls: calls / COUNT, readUnits: readUnits / COUNT, writeUnits: writeUnits / COUNT };
}

/** With `keys`, each has a rate: a message by its key, and a trigger by a tag whose policy is an item too. */
export async function costsWith(keys: number) {
  const { world, q } = await qstashWorld({ strict: false, sweeper: "off" });
  const { services, projectId } = world;
  const fillers = Array.from({ length: Math.max(0, keys - COUNT) }, (_, n) => `qstash/key/filler-${n}`);
  await world.run(
    mapConcurrently(fillers, 100, (tag) => {
      const policy = {
        ...POLICY_DEFAULTS,
        throughput: { "1s": 5 },
        tag,
        projectId,
        id: tag,
        version: "1",
        createdAt: "",
        updatedAt: "",
      };
      world.calls.length = 0;
      return savePolicyItem(services, { projectId, tag, policy, changedAt: 0 });
    }),
  );
  const rated = () => ({ throughput: { "1s": 5 } });
  if (keys > 0)
    for (let n = 0; n < COUNT; n++) await world.run(ensurePolicy(services, projectId, `k${n}`, rated));
  const limit = (n: number) =>
    keys > 0 && { "Upstash-Flow-Control-Key": `k${n}`, "Upstash-Flow-Control-Value": "rate=5" };
  return {
    trigger: await costOf(world, (n) =>
      world.schedule({ ...REQUEST, url: "/a", tags: keys > 0 ? [`k${n}`] : undefined }),
    ),
    message: await costOf(world, (n) =>
      ok(
        q.call("POST", `/publish/${urlOf("/a")}`, {
          ...REQUEST,
          headers: { ...REQUEST.headers, ...limit(n) },
        }),
      ),
    ),
  };
}
