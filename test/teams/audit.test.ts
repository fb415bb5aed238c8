import { describe, expect, test } from "vitest";
import { deleteProject } from "../../shared/projects/delete-project.ts";
import { readDeploymentLog } from "../../shared/reports/audit.ts";
import { createWorld, DAY, ok, SECOND, type World } from "../support/world.ts";
import { callOperation, ENDPOINTS, furnishedWorld, OPERATIONS, SECRET } from "./operations.ts";

const entriesOf = async (world: World, query = "") =>
  (await ok(world.api("GET", `/audit?limit=200&${query}`))).entries;
const isWrite = ({ operation }) => /^(Put|Update|Delete|BatchWrite)Item/.test(operation);
const apartFromTheLog = (world: World) => world.items().filter(({ pk }) => !/^A[UI]#/.test(pk));

test("every operation says whether it is audited, and only reading and scheduling are not", () => {
  expect(Object.keys(OPERATIONS).sort()).toEqual(Object.keys(ENDPOINTS).sort());
  for (const [name, { audit }] of Object.entries(OPERATIONS)) {
    const { methods, path } = ENDPOINTS[name];
    if (typeof audit === "string") continue;
    if (audit.none === "reads") expect(methods, name).toEqual(["GET"]);
    else expect(path).toMatch(/^\/(schedule|bulk|cancel|ack\/.*)$/);
  }
});

const AUDITED = Object.entries(OPERATIONS).filter(([, { audit }]) => typeof audit === "string");

describe.each(AUDITED)("%s", (name, { audit: action }) => {
  test("makes one entry, with no secret, which is stored before anything else is", async () => {
    const { world, ids } = await furnishedWorld();
    const { key } = await ok(world.api("GET", "/project"));
    const [earlier, state] = [await entriesOf(world), apartFromTheLog(world)];

    // The function dies right after its first write. Any later crash then finds the entry there too.
    world.onCall((call) => ["api", "schedule"].includes(call.function) && isWrite(call), "kill-after");
    expect((await callOperation(world, name, ids)).status).toBeGreaterThanOrEqual(500);
    world.clearFaults();
    expect(apartFromTheLog(world)).toEqual(state);
    await world.advance(SECOND);

    await ok(callOperation(world, name, ids));
    const entry = {
      id: expect.any(String),
      at: expect.any(String),
      keyId: key.id,
      keyName: key.name,
      action,
    };
    const [second, first, ...rest] = await entriesOf(world);
    expect([first, second]).toMatchObject([{ ...entry, unconfirmed: true }, entry]);
    expect(Object.keys(second).sort()).toEqual([
      "action",
      "at",
      "changes",
      "id",
      "keyId",
      "keyName",
      "subject",
    ]);
    expect(rest).toEqual(earlier);
    expect(JSON.stringify(world.items().filter(({ pk }) => pk.startsWith("AU#")))).not.toMatch(
      new RegExp(`${SECRET}|whsec_|ttr_`),
    );
  });
});

test("racing changes of a policy form one history, each from what the one before left", async () => {
  const world = await createWorld();
  const { id } = await world.putPolicy({ tag: "a", maxConcurrent: 1 });
  await world.putPolicy({ tag: "b", maxConcurrent: 1 });
  const put = (maxConcurrent) => world.api("PUT", `/tag-policies/${id}`, { json: { maxConcurrent } });
  await Promise.all([2, 3, 4, 5].map(put));
  await world.advance(SECOND);
  const history = await entriesOf(world, "subject=a");
  const next = new Map(history.map(({ changes }) => [changes.maxConcurrent.from, changes.maxConcurrent.to]));
  const values = [];
  for (let value = next.get(null); value; value = next.get(value)) values.push(value);
  expect(values.toSorted()).toEqual([1, 2, 3, 4, 5]);
  expect(values.at(-1)).toBe((await world.tag("a")).policy.maxConcurrent);
  expect(
    history.filter(({ action }) => action === "policy.update").map(({ changes }) => Object.keys(changes)),
  ).toEqual(Array(4).fill(["maxConcurrent"]));
});

test("a partial edit shows its new time, and only names what it did to the request", async () => {
  const { world, ids } = await furnishedWorld();
  const from = (await world.trigger(ids.pending)).scheduledAt;
  await ok(
    world.api("PATCH", `/triggers/${ids.pending}`, { json: { scheduledAt: "2030-01-01", body: "new" } }),
  );
  expect((await entriesOf(world))[0].changes).toEqual({
    scheduledAt: { from, to: "2030-01-01T00:00:00.000Z" },
    body: { from: "***", to: "***" },
  });
});

test("a refusal, a dry run, a call that matches nothing and a repeat make no entry", async () => {
  const { world, ids } = await furnishedWorld();
  const once = { "ttr-idempotency-key": "once" };
  for (const name of ["cancelByFilter", "declare"])
    await ok(callOperation(world, name, ids, { "ttr-idempotency-key": name }));
  await ok(callOperation(world, "runTrigger", ids, once));
  const earlier = await entriesOf(world);

  await ok(callOperation(world, "runTrigger", ids, once));
  await ok(callOperation(world, "cancelByFilter", ids, { "ttr-idempotency-key": "cancelByFilter" }));
  await ok(callOperation(world, "declare", ids));
  await ok(world.api("POST", "/triggers/erase", { json: { tag: "a", dryRun: true } }));
  await ok(world.api("POST", "/triggers/erase", { json: { tag: "nobody" } }));
  expect((await callOperation(world, "cancelTrigger", ids)).status).toBe(410);
  expect((await callOperation(world, "updatePolicy", ids, { "if-match": "stale" })).status).toBe(412);
  expect(await entriesOf(world)).toEqual(earlier);
});

test("the log is filtered and paged, is for admin keys, and is kept for 400 days", async () => {
  const world = await createWorld({ sweeper: "off" });
  await world.advance(SECOND);
  const { key, apiKey } = await ok(world.api("POST", "/keys", { json: { name: "Robin" } }));
  const robin = world.withKey(apiKey);
  for (const tag of ["a", "b", "c"]) {
    await world.advance(DAY);
    await ok(robin.api("POST", "/pauses", { json: { tag } }));
  }
  const subjects = async (query) => (await entriesOf(world, query)).map(({ subject }) => subject);
  expect(await subjects(`keyId=${key.id}`)).toEqual(["c", "b", "a"]);
  expect(await subjects("action=Key.Create")).toEqual([key.id]);
  expect(await subjects("since=2029-06-02&until=2029-06-03")).toEqual(["b", "a"]);
  const { nextCursor } = await ok(world.api("GET", "/audit?limit=2"));
  expect(await subjects(`cursor=${nextCursor}`)).toEqual(["a", key.id, world.projectId]);
  expect((await robin.api("GET", "/audit")).status).toBe(403);

  await world.advanceTo(world.start + 402 * DAY);
  expect(await subjects("")).toEqual(["c", "b"]);
});

test("creating and deleting a project are recorded, where the deletion does not reach", async () => {
  const world = await createWorld();
  const { projectId, api } = await world.addProject({ name: "doomed" });
  const created = {
    action: "project.create",
    keyId: null,
    subject: projectId,
    changes: { name: { to: "doomed" } },
  };
  expect((await ok(api("GET", "/audit"))).entries).toMatchObject([created]);
  await world.run(deleteProject(world.services, projectId));
  expect(await world.run(readDeploymentLog(world.services))).toMatchObject([
    { action: "project.delete", subject: projectId, changes: { name: { from: "doomed", to: null } } },
    created,
    { subject: world.projectId },
  ]);
});

test("a call that was refused and is sent again later has the later time", async () => {
  const world = await createWorld();
  world.target.respond({ status: 500 });
  const { triggerId } = await world.schedule({ at: world.now() + SECOND });
  await world.advance(10 * SECOND);
  const run = () =>
    world.api("POST", `/triggers/${triggerId}/run`, { headers: { "ttr-idempotency-key": "k" } });
  expect((await run()).status).toBe(409);
  await world.putPolicy({ tag: "slow", retryStrategy: "fixed", retryInitialDelaySeconds: 86_400 });
  await ok(world.api("PATCH", `/triggers/${triggerId}`, { json: { tags: ["slow"] } }));
  await ok(world.api("POST", `/triggers/${triggerId}/replay`));
  await world.advance(600 * SECOND);
  const askedAt = world.now();
  await ok(run());
  const [entry] = await entriesOf(world, "action=trigger.run");
  expect(Date.parse(entry.at)).toBeGreaterThanOrEqual(askedAt);
});
