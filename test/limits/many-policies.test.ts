import { describe, expect, test } from "vitest";
import { resetWindows } from "../../shared/limits/reset-windows.ts";
import { readConfig } from "../../shared/projects/config.ts";
import {
  ensurePolicy,
  listOwnPolicies,
  readOwnPolicy,
  removePolicy,
} from "../../shared/projects/own-policies.ts";
import { limitsOf } from "../../shared/rules/policy-resolution.ts";
import { saveConfig } from "../../shared/store/configs.ts";
import { savePolicyItem } from "../../shared/store/policy-items.ts";
import { pathsOf } from "../flow/rig.ts";
import { createWorld, HOUR, MINUTE, mostInFlight, ok, SECOND, type World } from "../support/world.ts";
import { competingWorld, scheduleEach } from "./competing.ts";

const ensure = (world: World, tag: string, change = {}) =>
  ensurePolicy(world.services, world.projectId, tag, () => change);
const listed = async (world: World, query = "") =>
  (await ok(world.api("GET", `/tag-policies${query}`))).tagPolicies;
const tagsIn = async (world: World, query = "") => (await listed(world, query)).map(({ tag }) => tag).sort();
const rename = (world: World, { id }, tag: string, headers = {}) =>
  world.api("PUT", `/tag-policies/${id}`, { json: { tag }, headers });
const writesTo =
  (prefix: string) =>
  ({ input }) =>
    input.Item?.pk.S.startsWith(prefix);

/** `old` and `p:*` are in the document, and every exact tag from now on is an item. */
async function withItems(create = competingWorld) {
  const world = await create();
  await world.putPolicy({ tag: "old", maxConcurrent: 1 });
  await world.putPolicy({ tag: "p:*", requestTimeoutSeconds: 7 });
  await world.run(ensure(world, "first", { maxConcurrent: 1 }));
  return world;
}

test("from its 201st policy on, a project's exact tags leave the document alone", async () => {
  const world = await createWorld();
  const first = await world.putPolicy({ tag: "t0", maxConcurrent: 1 });
  const { head, ...content } = await world.run(readConfig(world.services, world.projectId, []));
  const policies = Array.from({ length: 199 }, (_, n) => ({ ...first, id: `id${n}`, tag: `t${n}` }));
  await world.run(
    saveConfig(
      world.services,
      { ...head, revision: 9 },
      { policies, pauses: content.pauses, signingSecrets: [] },
    ),
  );
  for (const tag of ["last-in-document", "first-item"]) await world.putPolicy({ tag, maxConcurrent: 1 });
  await world.advance(SECOND);
  world.calls.length = 0;
  await world.putPolicy({ tag: "second-item", maxConcurrent: 1 });
  await world.advance(SECOND);
  expect(world.calls.filter(writesTo("C#"))).toEqual([]);
  expect(world.items().filter(({ pk }) => pk.startsWith("Y#"))).toHaveLength(2);
  const all = await listed(world);
  expect([all.length, all[0].tag]).toEqual([202, "second-item"]);
});

test("a change and a delivery cost the same beside 1,000 policies as beside 10", async () => {
  const costBeside = async (count: number) => {
    const world = await withItems(() => createWorld({ strict: false, sweeper: "off" }));
    const { services, projectId } = world;
    const policy = await world.run(readOwnPolicy(services, projectId, "first"));
    for (let n = 0; n < count; n++)
      await world.run(
        savePolicyItem(services, {
          projectId,
          tag: `c${n}`,
          policy: { ...policy, tag: `c${n}` },
          changedAt: 1,
        }),
      );
    await world.advance(5 * SECOND);
    world.calls.length = 0;
    await world.putPolicy({ tag: "c5", throughput: { "1s": 1 } });
    await world.bulk([{ tags: ["c5"] }, { tags: ["c5"] }]);
    await world.advance(5 * SECOND);
    expect(world.target.arrivals).toHaveLength(2);
    return world.usage({ service: "dynamodb" });
  };
  const few = await costBeside(10);
  expect(few.calls).toBeGreaterThan(10);
  expect(await costBeside(1000)).toEqual(few);
});

test("asking about a tag that was not read throws", async () => {
  const world = await withItems();
  const { index } = await world.run(readConfig(world.services, world.projectId, ["none"]));
  expect(limitsOf(index, "none")).toBeUndefined();
  expect(() => limitsOf(index, "first")).toThrow(/not been read/);
});

describe("a policy that is an item", () => {
  test("is laid over patterns, counts earlier starts, checks weights and has counts of its own", async () => {
    const world = await withItems();
    await world.schedule({ tags: "p:1" });
    await world.advance(5 * SECOND);
    await world.putPolicy({ tag: "p:1", throughput: { "1h": 2 } });
    const [, waiter] = await scheduleEach(world, 2, (n) => ({ tags: "p:1", at: `now | add ${n}s` }));
    await world.advance(MINUTE);
    expect(world.target.arrivals.map(({ timeoutSeconds }) => timeoutSeconds)).toEqual([7, 7]);
    expect(await world.trigger(waiter)).toMatchObject({ blockedBy: "p:1", blockedReason: "throughput" });
    expect((await ok(world.api("GET", "/tags"))).tags).toMatchObject([
      { tag: "p:1", windows: [{ used: 2 }] },
    ]);
    expect((await world.trySchedule({ tags: "p:1", weights: "p:1=3" })).status).toBe(400);
    const { buckets } = await ok(world.api("GET", "/overview?tag=p:1"));
    expect(buckets.filter(({ succeeded }) => succeeded > 0)).toHaveLength(1);
  });

  test.each([
    ["at once", () => {}, SECOND],
    [
      "by the sweeper, if its wake-up is lost",
      (world) => world.onCall({ function: "api", service: "sqs" }, "deny"),
      2 * MINUTE,
    ],
  ])("lets its waiters go when it is deleted: %s", async (_, fault, withinMs) => {
    const world = await withItems();
    const { id } = await world.putPolicy({ tag: "t", throughput: { "1s": 0 } });
    await world.schedule({ tags: "t" });
    await world.advance(MINUTE);
    fault(world);
    await ok(world.api("DELETE", `/tag-policies/${id}`));
    await world.advance(withinMs);
    expect(world.target.arrivals).toHaveLength(1);
    expect((await world.api("DELETE", `/tag-policies/${id}`)).status).toBe(404);
  });

  test("orders triggers that are older than it, and moves them to its hours", async () => {
    const world = await withItems();
    world.target.on("/0", { status: 500 }, {});
    await world.bulk(
      [0, 1, 2].map((n) => ({ url: `/${n}`, at: "now | add 1m", tags: ["t"], retryDelaysSeconds: [5] })),
    );
    await world.putPolicy({ tag: "t", ordered: true, hours: "13:00-14:00" });
    await world.advance(20 * SECOND);
    expect((await world.triggers()).map(({ blockedReason }) => blockedReason)).toEqual(
      Array(3).fill("hours"),
    );
    await world.advance(HOUR + MINUTE);
    expect(pathsOf(world)).toEqual(["/0", "/0", "/1", "/2"]);
  });

  test("leaves a waiter readable whose other tag has no policy, in a project with hours", async () => {
    const world = await withItems();
    await world.putPolicy({ tag: "day:*", hours: "13:00-14:00" });
    await world.putPolicy({ tag: "t", throughput: { "1h": 0 } });
    await world.bulk([{ at: "now", tags: ["t", "plain"] }]);
    await world.advance(10 * SECOND);
    expect(await world.triggers()).toMatchObject([{ blockedBy: "t", blockedReason: "throughput" }]);
  });

  test("has versions, and an exact entry in the audit log", async () => {
    const world = await withItems();
    const { id, version } = await world.putPolicy({ tag: "t", maxConcurrent: 1 });
    const change = (maxConcurrent: number) =>
      world.api("PUT", `/tag-policies/${id}`, { json: { maxConcurrent }, headers: { "if-match": version } });
    const replies = await Promise.all([change(2), change(3)]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 412]);
    const [{ maxConcurrent }] = await listed(world, "?tag=t");
    const { entries } = await ok(world.api("GET", "/audit?action=policy.update"));
    expect(entries.map(({ changes }) => changes)).toEqual([
      { maxConcurrent: { from: 1, to: maxConcurrent } },
    ]);
  });
});

describe.each([
  ["first", "new"],
  ["first", "new:*"],
  ["old", "new"],
  ["p:*", "new"],
])("renaming %s to %s", (from, to) => {
  const policyOf = async (world: World, tag: string) => (await listed(world, `?tag=${tag}`))[0];
  const expected = ["first", "old", "p:*"].map((tag) => (tag === from ? to : tag)).sort();

  test("keeps the id, and is refused for a tag that has a policy", async () => {
    const world = await withItems();
    const policy = await policyOf(world, from);
    await world.putPolicy({ tag: "taken", maxConcurrent: 1 });
    expect((await rename(world, policy, "taken")).status).toBe(400);
    expect((await ok(rename(world, policy, to))).tagPolicy).toMatchObject({ id: policy.id, tag: to });
    expect(await tagsIn(world)).toEqual([...expected, "taken"]);
    await ok(rename(world, policy, from));
    await ok(world.api("DELETE", `/tag-policies/${policy.id}`));
    expect(await tagsIn(world)).toEqual([...expected.filter((tag) => tag !== to), "taken"]);
  });

  test("leaves the policy with one tag after a crash at any write, or a race", async () => {
    const tagsOf = async (world: World, id: string) =>
      (await listed(world)).filter((policy) => policy.id === id);
    for (let skip = 0; skip < 7; skip++) {
      const world = await withItems();
      const policy = await policyOf(world, from);
      world.onCall({ function: "api", operation: "PutItem" }, "kill-before", { skip });
      await rename(world, policy, to);
      await world.advance(2 * MINUTE);
      expect(await tagsOf(world, policy.id), `at write ${skip}`).toHaveLength(1);
    }
    const world = await withItems();
    const policy = await policyOf(world, from);
    await Promise.all([rename(world, policy, to), rename(world, policy, "other")]);
    expect(await tagsOf(world, policy.id)).toHaveLength(1);
  });
});

test("a list by prefix gives each policy once, over its pages", async () => {
  const world = await withItems();
  const tags = ["p:", ...Array.from({ length: 12 }, (_, n) => `p:${n}`)];
  for (const tag of [...tags, "p", "q"]) await world.run(ensure(world, tag));
  await world.run(removePolicy(world.services, world.projectId, "p:3"));
  const found: string[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await world.run(
      listOwnPolicies(world.services, world.projectId, { tag: "p:*", cursor, limit: 5 }),
    );
    expect(page.policies.length).toBeLessThanOrEqual(5);
    found.push(...page.policies.map(({ tag }) => tag));
    cursor = page.nextCursor;
  }
  expect(found.sort()).toEqual([...tags.filter((tag) => tag !== "p:3"), "p:*"].sort());
  expect(await tagsIn(world, "?tag=p:1&anything=else")).toEqual(["p:1"]);
  expect((await world.api("GET", "/tag-policies?cursor=nonsense")).status).toBe(400);
});

describe("ensurePolicy", () => {
  test("makes one policy of 50 that race, which binds the very first triggers, and then writes nothing", async () => {
    const world = await competingWorld();
    world.target.respond({ latencyMs: SECOND });
    await world.schedule({ tags: "key" });
    await world.advance(5 * SECOND);
    const change = { maxConcurrent: 2, notes: { name: "The key" } };
    const made = await world.run(Promise.all(Array.from({ length: 50 }, () => ensure(world, "key", change))));
    await scheduleEach(world, 8, () => ({ tags: "key" }));
    await world.advance(10 * SECOND);
    expect([new Set(made.map(({ id }) => id)).size, mostInFlight(world.target.arrivals)]).toEqual([1, 2]);
    expect(world.items().filter(({ pk }) => pk.startsWith("YI#"))).toHaveLength(1);
    world.calls.length = 0;
    await world.run(ensure(world, "key", change));
    expect(world.calls.map(({ operation }) => operation)).toEqual(["GetItem", "GetItem"]);
  });

  test("keeps its notes through a call's change, and out of every reply", async () => {
    const world = await withItems();
    const { id } = await world.run(ensure(world, "key", { notes: { name: "hidden" } }));
    const replies = [
      await world.putPolicy({ tag: "key", maxConcurrent: 3 }),
      await listed(world),
      await world.tag("key"),
    ];
    expect((await world.run(readOwnPolicy(world.services, world.projectId, "key"))).notes).toEqual({
      name: "hidden",
    });
    await ok(world.api("DELETE", `/tag-policies/${id}`));
    expect(JSON.stringify([replies, await ok(world.api("GET", "/audit"))])).not.toContain("hidden");
  });
});

test("a reset of a tag's windows gives its waiters a whole new allowance, and no more", async () => {
  const world = await withItems();
  await world.putPolicy({ tag: "t", throughput: { "1h": 20 }, maxConcurrent: 1 });
  await world.bulk(Array(45).fill({ tags: ["t"] }));
  await world.advance(MINUTE);
  await world.run(resetWindows(world.services, world.projectId, "t"));
  await world.advance(MINUTE);
  expect([world.target.arrivals.length, (await world.tag("t")).windows[0].used]).toEqual([40, 20]);
});
