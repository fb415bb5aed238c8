import { expect, test } from "vitest";
import { competingWorld, scheduleEach, untilArrived } from "../limits/competing.ts";
import { tracesOf } from "../support/table-traces.ts";
import { createWorld, MINUTE, ok, SECOND } from "../support/world.ts";
import { callsWithin, numbered, pathsOf } from "./rig.ts";

const ORDERED = {
  ordered: true,
  retryStrategy: "fixed",
  retryInitialDelaySeconds: 3600,
  retryMaxAttempts: 2,
};

const nextSecond = (world, seconds: number) => (Math.ceil(world.now() / SECOND) + seconds) * SECOND;
const writeBy =
  (caller: string, text: string) =>
  ({ function: name, input }) =>
    name === caller && input.Item?.doc?.S.includes(text);

test("executors that merge one line's markers at the same time come to rest", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "key", ...ORDERED });
  await world.putPolicy({ tag: "other", maxConcurrent: 50 });
  world.target.respond({ status: 500 });
  await world.schedule({ tags: "key" });
  const at = nextSecond(world, 5);
  await scheduleEach(world, 10, () => ({ at, tags: "key,other" }));
  await world.advanceTo(at + 2 * SECOND);
  expect(await callsWithin(world, 2 * SECOND)).toBe(0);
});

test("a trigger keeps its place in the order while an edit gives it another ordered tag", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "key:*", ...ORDERED });
  const at = nextSecond(world, 5);
  // Only the second one's wake-up comes, and the edit falls between its reads of the rows and of the first.
  const loss = world.onMessage(() => []);
  const { triggerId } = await world.schedule({ url: "/0", at, tags: "key:1" });
  loss.remove();
  await world.schedule({ url: "/1", at, tags: "key:1" });
  const edit = world.onCall(
    (call) =>
      call.function === "executor" &&
      /Get/.test(call.operation) &&
      JSON.stringify(call.input).includes(triggerId),
    async () => void (await world.schedule({ triggerId, url: "/0", at, tags: "key:1,key:2" })),
  );
  await untilArrived(world, 2);
  expect([edit.hits, pathsOf(world)]).toEqual([1, numbered(2)]);
});

test("a bulk call that is refused while it stores keeps no ordered tag waiting", async () => {
  const world = await createWorld({ quota: 3 });
  await world.putPolicy({ tag: "key", ordered: true });
  world.target.on("/slow", { latencyMs: 5 * SECOND });
  const at = nextSecond(world, 2);
  const items = ["one", "two"].map((customKey) => ({ url: "/slow", at, customKey }));
  await world.bulk([...items, { url: "/next", at: at + 3 * SECOND, tags: ["key"] }]);
  // Both are running by the time that the edits are stored, and the quota has no room for new ones.
  world.onCall(
    ({ input }) => JSON.stringify(input).includes('"N#'),
    () => world.clock.sleep(3 * SECOND),
  );
  expect(
    (await world.tryBulk(items.map((item) => ({ ...item, at: at + SECOND, tags: ["key"] })))).status,
  ).toBe(402);
  await world.advanceTo(at + 4 * SECOND);
  expect(pathsOf(world, "/next")).toHaveLength(1);
});

test("a late 429 with no Retry-After holds the tag for its 5 seconds too", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "t", on429: "hold" });
  world.target.respond({ status: 429, headers: { "retry-after": "1" } }, { status: 429, latencyMs: 500 }, {});
  await world.bulk([{ tags: ["t"] }, { tags: ["t"] }]);
  await untilArrived(world, 3);
  const [, late, probe] = world.target.arrivals;
  expect(probe.at - late.answeredAt).toBeGreaterThanOrEqual(5 * SECOND);
});

test.each([
  ["a limit", { throughput: { "1s": 1 } }],
  ["a fair limit", { throughput: { "1s": 1 }, fairBy: "customer:*" }],
])("lighter triggers that have waited for %s of their own don't overtake a heavy one", async (_, policy) => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "tokens", throughput: { "5s": 100 } });
  await world.putPolicy({ tag: "slow", ...policy });
  const at = nextSecond(world, 3);
  const light = (when: number) => ({ url: "/light", at: when, tags: ["slow", "tokens"] });
  await world.bulk([light(at), light(at), light(at), light(at)]);
  await world.schedule({ url: "/heavy", at: at + SECOND, tags: "tokens", weights: { tokens: 100 } });
  await world.bulk(Array.from({ length: 10 }, () => light(at + 2 * SECOND)));
  await untilArrived(world, 15, MINUTE);
  expect(pathsOf(world).indexOf("/heavy")).toBe(4);
});

test("lighter triggers of the same second don't overtake a heavy one that was accepted before them", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "tokens", throughput: { "5s": 100 } });
  await world.putPolicy({ tag: "customer:*", throughput: { "1s": 1 } });
  const at = nextSecond(world, 3);
  const light = { url: "/light", at, tags: ["customer:a", "tokens"] };
  const heavy = { url: "/heavy", at, tags: ["customer:b", "tokens"], weights: { tokens: 100 } };
  await world.bulk([light, light, light, heavy, ...Array(12).fill(light)]);
  await untilArrived(world, 16, MINUTE);
  expect(pathsOf(world).indexOf("/heavy")).toBe(3);
});

test("a run whose claim is taken back during an edit is not moved onto the new run's time", async () => {
  const world = await createWorld();
  const { triggerId } = await world.schedule({ at: "cron(*/10 * * * * *)" });
  const wait = (milliseconds: number) => () => world.clock.sleep(milliseconds);
  // A slow claim, under a signing secret that is new, is taken back. The edit has seen it by then.
  world.onCall(writeBy("executor", '"running"'), async () => {
    await ok(world.api("POST", "/signing-secrets", { json: { urlPrefix: world.target.url() } }));
    await world.clock.sleep(700);
  });
  world.onCall(writeBy("executor", '"recurring"'), wait(1500));
  const takenBack = world.onCall(writeBy("executor", '"queued"'), wait(300));
  world.onCall(writeBy("schedule", '"instance"'), wait(1200));
  world.onCall(writeBy("schedule", '"recentRuns"'), wait(3 * SECOND));
  await world.advanceTo(world.start + 9500);
  world.onMessage(() => [3 * SECOND]);
  await world.schedule({ triggerId, at: "cron(*/20 * * * * *)" });
  await world.advanceTo(world.start + 30 * SECOND);
  const times = (await world.triggers())
    .filter(({ kind }) => kind === "instance")
    .map((each) => each.scheduledAt);
  expect([takenBack.hits, times.length]).toEqual([1, 3]);
  expect(new Set(times).size).toBe(3);
});

test("an executor tells a gate of an answer before it passes the gate's lines on, one by one, to another", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "own", maxConcurrent: 1 });
  await world.putPolicy({ tag: "shared", throughput: { "1h": 1 }, fairBy: "customer:*" });
  world.target.respond({ latencyMs: 5 * SECOND });
  await world.bulk(Array.from({ length: 30 }, (_, n) => ({ tags: ["own", "shared", `customer:${n}`] })));
  await untilArrived(world, 1);
  await world.advanceTo(world.target.arrivals[0].at + 5200);
  expect((await world.tag("own")).inFlight).toBe(0);
});

test("the last goes at once when all that are ahead of it are cancelled together", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "key", ...ORDERED });
  world.target.on("/ahead", { status: 500 });
  await world.bulk(Array.from({ length: 30 }, () => ({ url: "/ahead", tags: ["key", "ahead"] })));
  await world.schedule({ url: "/last", tags: "key" });
  await world.advance(5 * SECOND);
  await world.api("POST", "/triggers/cancel", { json: { tag: "ahead" } });
  await world.advance(SECOND);
  expect(pathsOf(world)).toEqual(["/ahead", "/last"]);
});

test("a freed slot goes to the first that can use it, past many customers that have been held meanwhile", async () => {
  const world = await competingWorld();
  await world.putPolicy({ tag: "shared", maxConcurrent: 1 });
  await world.putPolicy({ tag: "customer:*", on429: "hold" });
  world.target.on("/slow", { latencyMs: 10 * SECOND });
  world.target.on("/refused", { status: 429, headers: { "retry-after": "600" } });
  const ofCustomers = (url: string, ...tags: string[]) =>
    Array.from({ length: 30 }, (_, n) => ({ url, tags: [...tags, `customer:${n}`] }));
  await world.bulk([
    { url: "/slow", tags: ["shared"] },
    ...ofCustomers("/held", "shared"),
    { url: "/last", tags: ["shared"] },
  ]);
  await world.advance(2 * SECOND);
  await world.bulk(ofCustomers("/refused"));
  await world.advance(12 * SECOND);
  const [[slow], [last]] = ["/slow", "/last"].map((path) => world.target.arrivalsAt(path));
  expect(last.at - slow.endedAt).toBeLessThan(500);
});

test("erasing finds the ticket of an edit that died before it stored the trigger", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "key", ordered: true });
  const { triggerId } = await world.schedule({ at: "now | add 1h" });
  const ticketRows = () => world.items().filter(({ pk }) => pk.startsWith("N#"));
  world.onCall(writeBy("schedule", '"ticket"'), "kill-before");
  await world.trySchedule({ triggerId, at: "now | add 1h", tags: "key" });
  expect(ticketRows()).toHaveLength(1);
  await world.api("DELETE", `/triggers/${triggerId}`);
  await world.advance(MINUTE);
  expect(ticketRows()).toEqual([]);
});

test("a gate does not name an erased trigger that an executor, having read it before, lets through", async () => {
  const world = await createWorld();
  await world.putPolicy({ tag: "key", ordered: true });
  const at = nextSecond(world, 3);
  const { triggerId } = await world.schedule({ at, tags: "key" });
  const reserving = world.onCall(writeBy("executor", '"lastTicket"'), () => world.clock.sleep(2 * SECOND));
  await world.advanceTo(at);
  await world.api("DELETE", `/triggers/${triggerId}`);
  await world.advance(MINUTE);
  expect([reserving.hits, world.target.arrivals, tracesOf(world, [triggerId])]).toEqual([1, [], []]);
});
