import { beforeEach, expect, test } from "vitest";
import { CLAIMED_RUNS_LEAVE_MS } from "../../shared/rules/timings/attempts.ts";
import { createWorld, DAY, HOUR, MINUTE, ok, type World } from "../support/world.ts";
import { expectNothingStored, expectRefusal, LATER, listed, pathsSent, times } from "./checks.ts";

const REPORT = { customKey: "report", at: "cron(0 9 * * *)", url: "/report" };
const LAUNCH = { customKey: "launch", at: LATER, url: "/launch" };
const NOTHING = { created: [], updated: [], unchanged: [], cancelled: [] };

let world: World;
beforeEach(async () => {
  world = await createWorld({ quota: 2000, sweeper: "off" });
});

const ownerOf = async (customKey: string) =>
  (await listed(world, { customKey })).find(({ kind }) => kind !== "instance");

test("creates, updates, keeps and cancels until the scope equals the list", async () => {
  const dropped = { customKey: "dropped", at: LATER, url: "/dropped" };
  expect(await world.declare("app", [REPORT, LAUNCH, dropped])).toEqual({
    ...NOTHING,
    created: ["report", "launch", "dropped"],
  });
  const added = { customKey: "added", at: "now | add 2h", url: "/added" };
  expect(await world.declare("app", [REPORT, { ...LAUNCH, url: "/moved" }, added])).toEqual({
    created: ["added"],
    updated: ["launch"],
    unchanged: ["report"],
    cancelled: ["dropped"],
  });
  await world.advance(DAY);
  expect(pathsSent(world)).toEqual(["/moved", "/added", "/report"]);
});

test("waits once for the claimed runs of all the crons that it drops, so that a full scope fits in one call", async () => {
  const crons = times(100, (n) => ({ ...REPORT, customKey: `cron-${n}` }));
  await world.declare("app", crons);
  const startedAt = world.now();
  expect((await world.declare("app", [LAUNCH])).cancelled).toHaveLength(crons.length);
  expect(world.now() - startedAt).toBeGreaterThanOrEqual(CLAIMED_RUNS_LEAVE_MS);
  expect(world.now() - startedAt).toBeLessThan(3 * CLAIMED_RUNS_LEAVE_MS);
});

test("the same list again changes no trigger and takes no quota", async () => {
  await world.declare("app", [REPORT, LAUNCH]);
  const state = async () => [await listed(world), await ok(world.api("GET", "/project"))];
  const before = await state();
  await world.advance(10 * MINUTE);
  expect(await world.declare("app", [REPORT, LAUNCH])).toEqual({
    ...NOTHING,
    unchanged: ["report", "launch"],
  });
  expect(await state()).toEqual(before);
});

test("an unchanged one-shot never fires again, even after its record is gone", async () => {
  await world.declare("app", [LAUNCH]);
  for (const wait of [2 * HOUR, 40 * DAY]) {
    await world.advance(wait);
    await world.deleteExpiredItems();
    expect(await world.declare("app", [LAUNCH])).toEqual({ ...NOTHING, unchanged: ["launch"] });
  }
  await world.advance(2 * HOUR);
  expect(pathsSent(world)).toEqual(["/launch"]);
});

test("an item whose expiry has passed since does not stop later deploys", async () => {
  const item = { ...LAUNCH, expiresAt: world.start + 2 * HOUR };
  await world.declare("app", [item]);
  await world.advance(3 * HOUR);
  expect(await world.declare("app", [item])).toEqual({ ...NOTHING, unchanged: ["launch"] });
  await expectRefusal(world.tryDeclare("app", [{ ...item, body: "changed" }]), 400, "items[0].expiresAt");
});

test("a changed item whose trigger has fired is created anew", async () => {
  await world.declare("app", [LAUNCH]);
  await world.advance(2 * HOUR);
  expect((await world.declare("app", [{ ...LAUNCH, at: "now | add 5m" }])).created).toEqual(["launch"]);
  await world.advance(HOUR);
  expect(pathsSent(world)).toEqual(["/launch", "/launch"]);
});

test.each([
  { at: "now | add 60m" },
  { body: "b" },
  { method: "PUT" },
  { headers: { a: "1" } },
  { tags: ["a"] },
  { title: "a" },
  { timezone: "Asia/Tokyo" },
  { expiresAt: "now | add 1h" },
  { callbackUrl: "/done" },
])("%j is a change", async (change) => {
  await world.declare("app", [LAUNCH]);
  expect(await world.declare("app", [{ ...LAUNCH, ...change }])).toEqual({ ...NOTHING, updated: ["launch"] });
});

test("the order of items and headers, and spelt-out defaults, are no change", async () => {
  await world.declare("app", [REPORT, { ...LAUNCH, headers: { a: "1", b: "2" } }]);
  const spelt = { ...LAUNCH, headers: { b: "2", a: "1" }, method: "post", tags: [], runMissed: false };
  expect(await world.declare("app", [spelt, REPORT])).toEqual({
    ...NOTHING,
    unchanged: ["launch", "report"],
  });
});

test.each([REPORT, LAUNCH])("$customKey is created again after a cancel by hand", async (item) => {
  await world.declare("app", [item]);
  await ok(world.cancel({ customKey: item.customKey }));
  expect(await world.declare("app", [item])).toEqual({ ...NOTHING, created: [item.customKey] });
});

test.each([REPORT, LAUNCH])("$customKey is put back after an edit by hand", async (item) => {
  await world.declare("app", [item]);
  const { triggerId } = await world.schedule({ ...item, url: "/by-hand" });
  expect(await world.declare("app", [item])).toEqual({ ...NOTHING, updated: [item.customKey] });
  expect((await world.trigger(triggerId)).url).toBe(world.target.url(item.url));
});

test("a trigger in no scope is adopted by its key, and others are left alone", async () => {
  const { triggerId } = await world.schedule({ ...LAUNCH, url: "/by-hand" });
  await world.schedule({ customKey: "stranger", at: LATER });
  expect(await world.declare("app", [LAUNCH])).toEqual({ ...NOTHING, updated: ["launch"] });
  expect(await world.declare("app", [], { allowEmpty: true })).toEqual({ ...NOTHING, cancelled: ["launch"] });
  expect((await world.trigger(triggerId)).status).toBe("cancelled");
  expect((await ownerOf("stranger")).status).toBe("registered");
});

test("a dry run gives the same plan and changes nothing", async () => {
  await world.declare("app", [REPORT, LAUNCH]);
  const items = [
    { ...REPORT, title: "Daily" },
    { ...LAUNCH, customKey: "added" },
  ];
  const before = world.items();
  const plan = await world.declare("app", items, { dryRun: true });
  expect(world.items()).toEqual(before);
  expect(plan).toEqual({ ...NOTHING, created: ["added"], updated: ["report"], cancelled: ["launch"] });
  expect(await world.declare("app", items)).toEqual(plan);
});

test("another scope's key is 409, until that scope lets it go", async () => {
  await world.declare("app", [REPORT]);
  await expectRefusal(world.tryDeclare("other", [LAUNCH, REPORT]), 409, "items[1].customKey", "app");
  expect(await ownerOf("launch")).toBeUndefined();
  await world.declare("app", [], { allowEmpty: true });
  expect((await world.declare("other", [LAUNCH, REPORT])).created).toEqual(["launch", "report"]);
});

test("two scopes racing for one key do not both get it", async () => {
  const replies = await Promise.all(["a", "b"].map((scope) => world.tryDeclare(scope, [LAUNCH])));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
});

test("a second declare on the scope is 409 while the first runs", async () => {
  const slow = await createWorld({ latencyMs: 10 });
  const replies = await Promise.all([slow.tryDeclare("app", [REPORT]), slow.tryDeclare("app", [LAUNCH])]);
  expect(replies[0].body.created).toEqual(["report"]);
  await expectRefusal(replies[1], 409, "app");
  expect((await slow.declare("app", [LAUNCH])).cancelled).toEqual(["report"]);
});

test("an empty list needs allowEmpty, and every item a key", async () => {
  await world.declare("app", [REPORT]);
  await expectNothingStored(world, () => world.tryDeclare("app", []), 400, "allowEmpty");
  await expectNothingStored(
    world,
    () => world.tryDeclare("app", [{}]),
    400,
    "items[0].customKey is required",
  );
  await expectNothingStored(world, () => world.tryDeclare(" ", [REPORT]), 400, "scope");
  await expectNothingStored(
    world,
    () => world.tryDeclare("app", [LAUNCH], { dryrun: true }),
    400,
    '"dryrun"',
  );
});

test("a scope holds 1,000 keys of the greatest length", async () => {
  const items = times(1000, (index) => ({ at: LATER, customKey: `${index}`.padEnd(256, "鍵") }));
  const scope = "🧾".repeat(256);
  expect((await world.declare(scope, items)).created).toHaveLength(1000);
  expect((await world.declare(scope, items)).unchanged).toHaveLength(1000);
});
