import { beforeEach, expect, test } from "vitest";
import { createWorld, MINUTE, ok, SECOND, type World } from "../support/world.ts";
import { expectRefusal, listed, pathsSent, triggerIn } from "./checks.ts";

let world: World;
beforeEach(async () => {
  world = await createWorld({ sweeper: "off" });
});

const dismiss = (id: string) => world.api("POST", `/triggers/${id}/dismiss`);
const countOf = async (action: string, json: object) =>
  (await ok(world.api("POST", `/triggers/${action}`, { json }))).count;
const idsOf = async (filter: object) => (await listed(world, filter)).map(({ id }) => id);

async function deadLetters(): Promise<string[]> {
  world.target.on("/dead", { status: 500 });
  const results = await world.bulk(["/dead/0", "/dead/1", "/fine"].map((url) => ({ url, tags: ["a"] })));
  await world.advance(5 * SECOND);
  world.target.arrivals.length = 0;
  return results.map(({ triggerId }) => triggerId);
}

test("a dismissed dead letter keeps its history, and leaves the lists and replays of dead letters", async () => {
  const [dismissed, other] = await deadLetters();
  const { trigger } = await ok(dismiss(dismissed));
  expect(trigger).toMatchObject({ outcome: "failed", dismissedAt: new Date(world.now()).toISOString() });
  await world.advance(SECOND);
  expect((await ok(dismiss(dismissed))).trigger).toEqual(trigger);

  const failedSince = "now | add -1h";
  expect([await idsOf({ outcome: "failed" }), await idsOf({ failedSince })]).toEqual([[other], [other]]);
  expect(await idsOf({ outcome: "dismissed", failedSince })).toEqual([dismissed]);
  expect(await idsOf({ tag: "a" })).toHaveLength(3);
  expect(await world.executions({ triggerId: dismissed })).toMatchObject([{ isDeadLetter: true }]);
  expect(await countOf("replay", { tag: "a" })).toBe(1);
  await world.advance(MINUTE);
  expect(pathsSent(world)).toEqual(["/dead/1"]);
});

test.each([
  ["by its id", (id: string) => ok(world.replay(id))],
  ["by a filter that asks for it", () => countOf("replay", { outcome: "dismissed" })],
])("one that is replayed %s, and fails, is a dead letter again", async (_, replay) => {
  const [id] = await deadLetters();
  await ok(dismiss(id));
  await replay(id);
  expect((await world.trigger(id)).dismissedAt).toBeNull();
  await world.advance(MINUTE);
  expect([pathsSent(world), await idsOf({ outcome: "failed" })]).toEqual([
    ["/dead/0"],
    expect.arrayContaining([id]),
  ]);
});

test("a filter dismisses its dead letters and nothing else", async () => {
  await deadLetters();
  expect(await countOf("dismiss", { tag: "a", dryRun: true })).toBe(2);
  expect([await countOf("dismiss", { tag: "a" }), await countOf("dismiss", { tag: "a" })]).toEqual([2, 0]);
  expect(await idsOf({ outcome: "failed" })).toEqual([]);
  expect(await countOf("erase", { tag: "a" })).toBe(3);
});

test.each(["registered", "running", "retrying", "completed", "expired", "active"])(
  "one that is %s, and no dead letter, is 409",
  async (status) => expectRefusal(dismiss(await triggerIn(world, status)), 409, "dead letter"),
);
