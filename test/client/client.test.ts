import { describe, expect, test } from "vitest";
import { Duecall, DuecallError } from "../../lib/client/index.ts";
import { all, finished, useLocalServer } from "./rig.ts";

const rig = useLocalServer();
const LATER = "now | add 1h";
const ADDED_BY_SENDER = [
  "host",
  "connection",
  "content-length",
  "traceparent",
  "b3",
  "duecall-trigger-id",
  "duecall-attempt",
  "duecall-scheduled-at",
];

async function sent(path, options) {
  const { duecall } = await rig.newProject();
  await duecall.schedule(rig.target.url + path, { scheduledAt: "now", ...options });
  const request = await rig.target.requestTo(path);
  const pairs = request.rawHeaders.flatMap((name, at) =>
    at % 2 ? [] : [[name, request.rawHeaders[at + 1]]],
  );
  const given = pairs.filter(
    ([name, value]) => !ADDED_BY_SENDER.includes(name.toLowerCase()) && !value.startsWith("Duecall/"),
  );
  return { ...request, given: Object.fromEntries(given) };
}

/** A client whose first `count` calls reach the server, but whose replies are lost. */
function losingReplies({ url, apiKey }, count) {
  let calls = 0;
  const lossyFetch = async (input, init) => {
    const response = await fetch(input, init);
    if (++calls > count) return response;
    await response.text();
    throw new TypeError("fetch failed", { cause: new Error("socket hang up") });
  };
  return { duecall: new Duecall({ url, apiKey, fetch: lossyFetch }), calls: () => calls };
}

describe("what the target receives", () => {
  test("a bare URL is a GET with none of fetch's own headers", async () => {
    expect(await sent("/bare", {})).toMatchObject({
      method: "GET",
      given: expect.toSatisfy((h) => Object.keys(h).length === 0),
    });
  });

  test("the caller's headers in their own letter case, and text as UTF-8 with no added type", async () => {
    const headers = { Authorization: "Bearer theirs", "X-Order-ID": "42" };
    const request = await sent("/text", { headers, body: "héllo ✓" });
    expect(request.method).toBe("POST");
    expect(request.given).toEqual(headers);
    expect(request.body.toString()).toBe("héllo ✓");
  });

  test("repeated headers are joined, as fetch joins them", async () => {
    const headers = [
      ["Accept", "a/b"],
      ["Accept", "c/d"],
    ];
    expect((await sent("/repeats", { headers })).given).toEqual({ Accept: "a/b, c/d" });
  });

  test("every byte of a 1 MiB body", async () => {
    const body = Buffer.from(Uint8Array.from({ length: 2 ** 20 }, (_, index) => index));
    const request = await sent("/bytes", { method: "put", body });
    expect(request.method).toBe("PUT");
    expect(request.body.equals(body)).toBe(true);
  });

  test("1 MiB of control characters, which as a JSON string would overflow the call", async () => {
    const request = await sent("/controls", { body: "\x01".repeat(2 ** 20) });
    expect(request.given).toEqual({});
    expect(request.body.equals(Buffer.alloc(2 ** 20, 1))).toBe(true);
  });

  test("the same form again, under one idempotency key, gets the first reply", async () => {
    const { duecall } = await rig.newProject();
    const scheduleForm = (text) => {
      const body = new FormData();
      body.set("file", new Blob([text, Uint8Array.of(255)]), "a.bin");
      return duecall.schedule(rig.target.url, { scheduledAt: LATER, body, idempotencyKey: "form" });
    };
    expect(await scheduleForm("one")).toEqual(await scheduleForm("one"));
    await expect(scheduleForm("two")).rejects.toMatchObject({ tag: "Conflict" });
  });

  test("a form, with the boundary that its bytes use", async () => {
    const form = new FormData();
    form.set("name", "Zoë");
    const { body, given } = await sent("/form", { body: form });
    expect((await new Response(body, { headers: given }).formData()).get("name")).toBe("Zoë");
  });
});

describe("refusals", () => {
  test.each([
    [{ scheduledAt: "03/04/2030" }, /^scheduledAt /],
    [{ scheduledAt: LATER, tag: "emails" }, /^Unknown field "tag"/],
  ])("%j is a BadRequest that names the option", async (options, message) => {
    const { duecall } = await rig.newProject();
    const error = await duecall.schedule(rig.target.url, options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(DuecallError);
    expect(error).toMatchObject({
      tag: "BadRequest",
      status: 400,
      isRefusal: true,
      message: expect.stringMatching(message),
      field: expect.not.stringContaining("items"),
    });
  });

  test.each([
    [{ scheduledAt: LATER, body: { id: 1 } }, /JSON\.stringify/],
    [{ scheduledAt: LATER, expiresAt: new Date("soon") }, /expiresAt is an invalid Date/],
  ])("a value that would be mangled on the way is a TypeError (%#)", async (options, message) => {
    const { duecall } = await rig.newProject();
    await expect(duecall.schedule(rig.target.url, options)).rejects.toThrow(message);
    expect(await all(duecall.triggers.list())).toEqual([]);
  });
});

describe("after a lost reply", () => {
  test("schedule is repeated, and makes one trigger", async () => {
    const project = await rig.newProject();
    const { triggerId } = await losingReplies(project, 2).duecall.schedule(rig.target.url, {
      scheduledAt: LATER,
    });
    expect(await all(project.duecall.triggers.list())).toMatchObject([{ id: triggerId }]);
  });

  test("declare is repeated, and reports what the first try did", async () => {
    const { duecall } = losingReplies(await rig.newProject(), 1);
    const items = [{ customKey: "a", url: rig.target.url, scheduledAt: LATER }];
    expect((await duecall.declare({ scope: "s", items })).created).toEqual(["a"]);
  });

  test("replay is not repeated, since that could send twice", async () => {
    const project = await rig.newProject();
    const { triggerId } = await project.duecall.schedule(rig.target.url, { scheduledAt: "2020-01-01" });
    const lossy = losingReplies(project, 1);
    await expect(lossy.duecall.triggers.replay(triggerId)).rejects.toMatchObject({
      tag: "Network",
      isRefusal: false,
    });
    expect(lossy.calls()).toBe(1);
  });

  test("a cancel that worked is not reported as too late", async () => {
    const project = await rig.newProject();
    const { triggerId } = await project.duecall.schedule(rig.target.url, { scheduledAt: LATER });
    await expect(losingReplies(project, 1).duecall.cancel({ triggerId })).rejects.toMatchObject({
      tag: "Network",
    });
    expect((await project.duecall.triggers.get(triggerId)).status).toBe("cancelled");
  });
});

test("a trigger is edited by id, and cancelled by a key in any script", async () => {
  const { duecall } = await rig.newProject();
  const inADay = new Date(Math.floor(Date.now() / 1000) * 1000 + 86_400_000);
  const { triggerId } = await duecall.schedule(rig.target.url, { scheduledAt: LATER });
  expect(await duecall.schedule(new URL(rig.target.url), { scheduledAt: inADay, triggerId })).toMatchObject({
    triggerId,
    operation: "reschedule",
    scheduledAt: inADay.toISOString(),
  });

  const customKey = "注文 100% é";
  const keyed = await duecall.schedule(rig.target.url, { scheduledAt: LATER, customKey });
  await duecall.cancel({ customKey });
  expect((await duecall.triggers.get(keyed.triggerId)).status).toBe("cancelled");
  await expect(duecall.cancel({ triggerId: keyed.triggerId })).rejects.toMatchObject({
    tag: "Gone",
    status: 410,
  });
});

test("a list runs through every page, and filters select what to cancel", async () => {
  const { duecall } = await rig.newProject();
  const replies = await duecall.bulk(
    Array.from({ length: 7 }, (_, index) => ({
      url: rig.target.url,
      scheduledAt: LATER,
      tags: [index < 5 ? "a" : "b"],
    })),
  );
  const listed = await all(duecall.triggers.list({ since: new Date() }, { pageSize: 2 }));
  expect(listed.map(({ id }) => id).sort()).toEqual(replies.map(({ triggerId }) => triggerId).sort());
  expect(await duecall.triggers.cancelMany({ tag: "a" }, { dryRun: true })).toBe(5);
  expect(await duecall.triggers.cancelMany({ tag: "a" })).toBe(5);
  expect(await all(duecall.triggers.list({ status: "registered" }))).toHaveLength(2);

  const listing = duecall.triggers.list({}, { pageSize: 2 });
  const first = await listing.page();
  const second = await listing.page(first.nextCursor);
  expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(
    listed.slice(0, 4).map(({ id }) => id),
  );
});

test("a dead letter is listed, read and replayed", async () => {
  const { duecall } = await rig.newProject();
  const url = `${rig.target.url}/dead?status=500`;
  const { triggerId } = await duecall.schedule(url, { scheduledAt: "now", body: "hello" });
  await finished(duecall, triggerId);
  expect(await all(duecall.executions.list({ deadLetterOnly: true }))).toMatchObject([
    { triggerId, responseStatus: 500 },
  ]);
  expect(await duecall.triggers.request(triggerId)).toMatchObject({ url, body: "hello" });
  expect(await duecall.triggers.replayMany({ outcome: "failed" })).toBe(1);
  expect((await finished(duecall, triggerId, 2)).outcome).toBe("failed");
});

test("policies are put, changed, seen through a tag and deleted", async () => {
  const { duecall } = await rig.newProject();
  const { id } = await duecall.policies.put({ tag: "customer/*", throughput: { "1s": 5 }, maxConcurrent: 2 });
  expect(await duecall.policies.update(id, { maxConcurrent: null })).toMatchObject({
    throughput: { "1s": 5 },
    maxConcurrent: null,
  });
  expect((await duecall.tags.get("customer/7")).windows).toEqual([{ window: "1s", limit: 5, used: 0 }]);
  expect(await all(duecall.tags.list())).toEqual([]);
  await duecall.policies.delete(id);
  expect(await all(duecall.policies.list())).toEqual([]);
});

test("keys and signing secrets are created, listed and removed, by an admin key only", async () => {
  const { duecall, url } = await rig.newProject();
  const { key, apiKey } = await duecall.keys.create({ name: "app", role: "standard" });
  const standard = new Duecall({ url: `${url}/`, apiKey: `${apiKey}\n` });
  expect((await standard.project()).key).toEqual(key);
  await expect(all(standard.keys.list())).rejects.toMatchObject({ tag: "Forbidden" });
  await duecall.keys.revoke(key.id);
  expect(await all(duecall.keys.list())).toMatchObject([{ role: "admin" }]);

  const { signingSecret } = await duecall.signingSecrets.create(rig.target.url);
  expect(await all(duecall.signingSecrets.list())).toEqual([signingSecret]);
  await duecall.signingSecrets.delete(signingSecret.id);
  expect(await all(duecall.signingSecrets.list())).toEqual([]);
});

test("preview and overview answer", async () => {
  const { duecall } = await rig.newProject();
  const query = {
    scheduledAt: "cron(0 9 * * *)",
    timezone: "Asia/Tokyo",
    from: "2030-01-01T12:00+01:00",
    count: 1,
  };
  expect(await duecall.preview(query)).toEqual(["2030-01-02T00:00:00.000Z"]);
  const { triggerId } = await duecall.schedule(rig.target.url, { scheduledAt: LATER });
  expect((await duecall.overview("6h")).dueNext).toMatchObject([{ id: triggerId }]);
});
