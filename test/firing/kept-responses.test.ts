import { expect, test } from "vitest";
import { expectRefusal, retryAfter, times } from "../api/checks.ts";
import { ack } from "../support/jobs.ts";
import { seededRandom } from "../support/seeded-random.ts";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND, type World } from "../support/world.ts";

const MIB = 2 ** 20;
const noise = (length: number) => seededRandom(length).bytes(length).toString("base64").slice(0, length);
const blobsOf = (world: World) => world.items().filter(({ pk }) => /^(B|XA)#/.test(pk));
const isBlobWrite = ({ operation, input }) =>
  operation === "BatchWriteItem" &&
  Object.values(input.RequestItems)[0][0].PutRequest?.Item.pk.S.startsWith("B#");

async function sendKeeping(world: World, item = {}) {
  const [{ triggerId }] = await world.bulk([{ url: "/llm", keepResponse: true, ...item }]);
  await world.advance(2 * SECOND);
  return triggerId;
}

/** Oldest first. */
async function responsesOf(world: World, triggerId: string) {
  const executions = (await world.executions({ triggerId })).reverse();
  return Promise.all(
    executions.map(async ({ id }) => (await ok(world.api("GET", `/executions/${id}/response`))).response),
  );
}

test.each([0, 10_240, 10_241, MIB])(
  "an answer of %i bytes is kept whole, and is in the callback",
  async (size) => {
    const world = await createWorld({ strict: { lagMs: MINUTE } });
    const body = noise(size);
    world.target.on("/llm", { status: 201, headers: { "x-model": "m" }, body });
    const triggerId = await sendKeeping(world, { callbackUrl: "/told" });
    const response = { status: 201, headers: { "x-model": "m" }, body, bodyBase64: btoa(body) };
    expect(await responsesOf(world, triggerId)).toEqual([response]);
    expect(JSON.parse(world.target.arrivalsAt("/told")[0].text).response).toEqual(response);
  },
);

test("a longer one is cut between characters, and says so", async () => {
  const world = await createWorld();
  world.target.on("/llm", { body: `a${"é".repeat(MIB)}` });
  const [{ body, truncated }] = await responsesOf(world, await sendKeeping(world));
  expect([body.length, truncated]).toEqual([MIB / 2, true]);
});

test("secrets are masked all through it", async () => {
  const world = await createWorld();
  const filler = "ü".repeat(20_000);
  world.target.on("/llm", { body: `${filler} sk-1234 clé-secrète ${filler}` });
  const triggerId = await sendKeeping(world, {
    url: "/llm?key=clé-secrète",
    headers: { Authorization: "Bearer sk-1234" },
  });
  expect((await responsesOf(world, triggerId))[0].body).toBe(`${filler} *** *** ${filler}`);
});

test("the body of an acknowledgement is kept too", async () => {
  const world = await createWorld();
  world.target.on("/llm", { status: 202 });
  const triggerId = await sendKeeping(world, { ackTimeoutSeconds: 5 });
  await ok(ack(world, world.target.arrivals[0], { body: noise(50_000) }));
  expect(await responsesOf(world, triggerId)).toMatchObject([{ status: 202, body: noise(50_000) }]);
});

test("each attempt keeps its own, for as long as its execution stays", async () => {
  const world = await createWorld({ settings: { retentionDays: "1" } });
  const bodies = [noise(20_000), noise(20_001)];
  world.target.on("/llm", { status: 500, body: bodies[0] }, { body: bodies[1] });
  await retryAfter(world, "t", (3 * DAY) / SECOND);
  const triggerId = await sendKeeping(world, { tags: ["t"] });
  const kept = async () => (await responsesOf(world, triggerId)).map(({ body }) => body);
  await world.advance(3 * DAY - HOUR);
  expect(await kept()).toEqual([bodies[0]]);
  await world.advance(DAY);
  expect(await kept()).toEqual(bodies);
  await world.advance(2 * DAY);
  await world.deleteExpiredItems();
  expect(blobsOf(world)).toEqual([]);
});

test.each([10, 5 * SECOND, 2 * MINUTE])(
  "erasing leaves nothing of an answer that takes %i ms",
  async (latencyMs) => {
    const world = await createWorld();
    world.target.on("/llm", { body: noise(500_000), latencyMs });
    await ok(world.api("DELETE", `/triggers/${await sendKeeping(world)}`));
    await world.advance(5 * MINUTE);
    expect(blobsOf(world)).toEqual([]);
  },
);

test("a result is recorded even if the table never takes its body", async () => {
  const world = await createWorld();
  world.target.on("/llm", { body: noise(50_000) });
  world.onCall(isBlobWrite, "throttle", { times: Infinity });
  const triggerId = await sendKeeping(world, { requestTimeoutSeconds: 5 });
  await world.advance(2 * MINUTE);
  expect(await world.trigger(triggerId)).toMatchObject({ outcome: "succeeded", attempts: 1 });
  expect(await responsesOf(world, triggerId)).toMatchObject([
    { body: noise(50_000).slice(0, 10_240), truncated: true },
  ]);
});

test("an executor stores only a few of a batch's answers at once", async () => {
  const world = await createWorld({ latencyMs: 10, strict: false });
  world.target.on("/llm", { body: noise(20_000) });
  await world.bulk(times(40, () => ({ url: "/llm", keepResponse: true })));
  await world.advance(5 * SECOND);
  const writes = world.calls.filter(isBlobWrite);
  expect(writes).toHaveLength(40);
  expect(
    Math.max(...writes.map(({ at }) => writes.filter((other) => Math.abs(other.at - at) < 5).length)),
  ).toBe(4);
});

test("a response that was not kept, never came or is another project's is not found", async () => {
  const world = await createWorld();
  world.target.on("/llm", { body: noise(50_000) });
  world.target.on("/reset", { fail: "reset" });
  const responseOf = async (item: object, reader: Pick<World, "api"> = world) => {
    const [{ id }] = await world.executions({ triggerId: await sendKeeping(world, item) });
    return reader.api("GET", `/executions/${id}/response`);
  };
  await expectRefusal(responseOf({ keepResponse: false }), 404, "ttr-keep-response");
  await expectRefusal(responseOf({ url: "/reset" }), 404, "no response");
  expect(blobsOf(world)).toEqual([]);
  await expectRefusal(responseOf({}, await world.addProject()), 404, "Execution not found");
  await expectRefusal(world.api("GET", "/executions/nonsense/response"), 404);
});
