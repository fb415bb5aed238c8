import { expect, test } from "vitest";
import { createWorld, HOUR, MINUTE, ok, SECOND, type World } from "../support/world.ts";
import { LATER, pathsSent } from "./checks.ts";

const patch = (world: World, id: string, json: object) => world.api("PATCH", `/triggers/${id}`, { json });
const writeOf = (name: string, prefix: string) => (call) =>
  call.function === name && call.operation === "PutItem" && call.input.Item.pk.S.startsWith(prefix);

test("a PATCH that loses to the claim leaves both keys with their owners", async () => {
  const world = await createWorld();
  const calls = [
    { url: "/finished", at: world.now() + 2 * SECOND, customKey: "new" },
    { url: "/claimed", at: world.now() + 10 * SECOND, customKey: "old" },
  ];
  await world.schedule(calls[0]);
  const { triggerId } = await world.schedule(calls[1]);
  await world.advance(8 * SECOND);
  world.onCall(writeOf("api", "T#"), () => world.clock.sleep(4 * SECOND));
  expect((await patch(world, triggerId, { customKey: "new", scheduledAt: LATER })).status).toBe(410);
  for (const call of calls) expect((await world.schedule(call)).operation).toBe("unchanged");
  await world.advance(HOUR);
  expect(pathsSent(world)).toEqual(["/finished", "/claimed"]);
});

test.each([
  ["schedule", "K#"],
  ["schedule", "T#"],
  ["api", "K#"],
  ["api", "T#"],
])(
  "a PATCH and a /schedule leave one live trigger with a key, if %s is slow to write %s",
  async (name, prefix) => {
    const world = await createWorld();
    const { triggerId } = await world.schedule({ url: "/patched", at: LATER, customKey: "old" });
    const slow = world.onCall(writeOf(name, prefix), () => world.clock.sleep(2 * SECOND));
    const after = (isLate: boolean) => world.clock.sleep(isLate ? SECOND : 0);
    const [patching, scheduled] = await world.run(
      Promise.all([
        after(name !== "api").then(() => patch(world, triggerId, { customKey: "new" })),
        after(name === "api").then(() => world.schedule({ url: "/scheduled", at: LATER, customKey: "new" })),
      ]),
    );
    await world.advance(SECOND);
    const owners = await world.triggers({ customKey: "new", status: "pending" });
    expect([slow.hits, owners.map(({ id }) => id)]).toEqual([1, [scheduled.triggerId]]);
    expect(patching.status).toBe(scheduled.triggerId === triggerId ? 200 : 409);
    if (patching.status === 409) await ok(world.cancel({ customKey: "old" }));
  },
);

test.each([
  ["before", writeOf("api", "T#"), "new", "old"],
  ["after", (call) => call.function === "api" && call.operation === "DeleteItem", "old", "new"],
])("a PATCH that dies %s the trigger's write leaves it one key", async (_, step, free, own) => {
  const world = await createWorld();
  const { triggerId } = await world.schedule({ at: LATER, customKey: "old" });
  const death = world.onCall(step, "kill-before");
  await patch(world, triggerId, { customKey: "new" });
  await world.advance(MINUTE);
  expect([death.hits, (await world.cancel({ customKey: free })).status]).toEqual([1, 404]);
  expect((await world.schedule({ at: LATER, customKey: free })).operation).toBe("schedule");
  expect((await world.schedule({ at: LATER, customKey: own })).triggerId).toBe(triggerId);
});

test("a PATCH may have the key of a /schedule that died, and a slow one that took up its work edits that trigger", async () => {
  const world = await createWorld();
  const { triggerId } = await world.schedule({ at: LATER });
  const death = world.onCall(writeOf("schedule", "T#"), "kill-before");
  await world.schedule({ at: LATER, customKey: "new" }).catch(() => undefined);
  world.clearFaults();
  await world.advance(MINUTE);
  world.onCall(writeOf("schedule", "T#"), () => world.clock.sleep(2 * SECOND));
  const [patching, scheduled] = await world.run(
    Promise.all([
      world.clock.sleep(SECOND).then(() => patch(world, triggerId, { customKey: "new" })),
      world.schedule({ at: LATER, customKey: "new" }),
    ]),
  );
  expect([death.hits, patching.status, scheduled.triggerId]).toEqual([1, 200, triggerId]);
  await world.advance(HOUR);
  expect((await world.triggers()).map(({ id }) => id)).toEqual([triggerId]);
});
