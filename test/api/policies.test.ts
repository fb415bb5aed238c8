import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import type { TagPolicy } from "../../shared/contract/replies.ts";
import { createWorld, ok, SECOND, type World } from "../support/world.ts";
import {
  expectNothingStored,
  expectRefusal,
  iso,
  statusesOf,
  times,
  triggerIn,
  UNKNOWN_ID,
} from "./checks.ts";

const DEFAULTS = {
  throughput: null,
  maxConcurrent: null,
  requestTimeoutSeconds: null,
  retryMaxAttempts: null,
  retryStrategy: "none",
  retryInitialDelaySeconds: null,
  retryMaxDelaySeconds: null,
  retryJitter: false,
  retryOn: "5xx_and_network",
  on429: "retry",
  on410: null,
  weightFrom: null,
  retryDelaysSeconds: null,
  breakerFailures: null,
  breakerProbeSeconds: null,
  fairBy: null,
  hours: null,
  ordered: false,
};
const EMAILS = {
  tag: "emails",
  throughput: { "1s": 5 },
  maxConcurrent: 2,
  retryStrategy: "exponential",
  retryInitialDelaySeconds: 10,
  retryMaxAttempts: 5,
};
const NEEDS_A_SETTING =
  "At least one of throughput, concurrency, timeout, or retry strategy must be specified";
const NEEDS_A_DELAY =
  "retryInitialDelaySeconds is required (≥0) when retryStrategy is 'fixed' or 'exponential'";
const NOT_FOUND = "Tag policy not found";

let world: World;
const post = (json) => world.api("POST", "/tag-policies", { json });
const put = (id: string, json) => world.api("PUT", `/tag-policies/${id}`, { json });
const update = async (id: string, json) => (await ok(put(id, json))).tagPolicy;
const list = async (query = "") => (await ok(world.api("GET", `/tag-policies${query}`))).tagPolicies;

describe("managing policies", () => {
  beforeEach(async () => {
    world = await createWorld();
  });

  test("POST returns the whole policy, with defaults for the rest", async () => {
    const now = iso(world.now());
    const readOnly = {
      id: expect.any(String),
      projectId: world.projectId,
      version: expect.any(String),
      createdAt: now,
      updatedAt: now,
    };
    expect(await world.putPolicy(EMAILS)).toEqual({ ...DEFAULTS, ...EMAILS, ...readOnly });
  });

  test.each([
    { throughput: { "1s": 5, "1h": 1000 } },
    { throughput: { "30d": 1, "10s": 0.5, "2m": 2.5, "1s": 0 } },
    { requestTimeoutSeconds: 3600 },
    { maxConcurrent: 1, retryStrategy: "none", retryMaxAttempts: 3, retryInitialDelaySeconds: 5 },
    { retryStrategy: "fixed", retryInitialDelaySeconds: 0, retryOn: "transient" },
    {
      retryStrategy: "exponential",
      retryInitialDelaySeconds: 30,
      retryMaxDelaySeconds: 3600,
      retryJitter: true,
    },
    { retryStrategy: "fixed", retryInitialDelaySeconds: 1e300, retryMaxAttempts: 1e20 },
    { tag: "customer:*", maxConcurrent: 1 },
  ])("%j is stored as sent", async (settings) => {
    await world.putPolicy({ tag: "a", ...settings });
    expect(await list()).toMatchObject([{ ...DEFAULTS, ...settings }]);
  });

  test("the list is whole, current and newest first, whatever the query says", async () => {
    expect(await list()).toEqual([]);
    for (const index of times(60, Number)) await world.putPolicy({ tag: `t${index}`, maxConcurrent: 1 });
    expect((await list("?limit=1&x=y")).map(({ tag }) => tag)).toEqual(
      times(60, (index) => `t${59 - index}`),
    );
  });

  test("POST replaces the tag's policy, which keeps its id, createdAt and place", async () => {
    const first = await world.putPolicy(EMAILS);
    const newer = await world.putPolicy({ tag: "sms", maxConcurrent: 1 });
    const replaced = await world.putPolicy({ tag: "emails", maxConcurrent: 9 });
    expect(replaced).toEqual({
      ...first,
      ...DEFAULTS,
      maxConcurrent: 9,
      version: replaced.version,
      updatedAt: replaced.updatedAt,
    });
    expect(replaced.updatedAt > replaced.createdAt).toBe(true);
    expect(await list()).toEqual([newer, replaced]);
  });

  test.each([
    [{ maxConcurrent: null, requestTimeoutSeconds: 30 }],
    [{}],
    [{ throughput: {} }, { throughput: null }],
    [{ throughput: { "1m": 1 } }],
    [{ retryStrategy: "fixed" }],
    [{ tag: "renamed" }],
    [{ tag: "emails" }],
    [DEFAULTS],
    [{ id: "x", projectId: "x", createdAt: "x", updatedAt: "x" }, {}],
  ])("PUT %j changes that, version and updatedAt alone", async (body, change = body) => {
    const policy = await world.putPolicy(EMAILS);
    await world.advance(SECOND);
    const expected = {
      ...policy,
      ...change,
      version: expect.not.stringContaining(policy.version),
      updatedAt: iso(world.now()),
    };
    expect(await update(policy.id, body)).toEqual(expected);
    expect(await list()).toEqual([expected]);
  });

  test("DELETE works once, and triggers keep their tag", async () => {
    const id = await triggerIn(world, "queued");
    const policy = (await list()).find(({ tag }) => tag === "paused");
    const remove = () => world.api("DELETE", `/tag-policies/${policy.id}`);
    expect(await ok(remove())).toEqual({ ok: true });
    await expectRefusal(remove(), 404, NOT_FOUND);
    await world.advance(SECOND);
    expect(await world.trigger(id)).toMatchObject({ tags: ["paused"], status: "completed" });
  });

  test("racing creates leave one policy with one id", async () => {
    const replies = await Promise.all(
      times(10, (index) => world.putPolicy({ tag: "a", maxConcurrent: index + 1 })),
    );
    expect(new Set(replies.map(({ id }) => id)).size).toBe(1);
    expect(await list()).toHaveLength(1);
  });

  test("of racing renames to one tag, one wins", async () => {
    const policies = await Promise.all(
      times(8, (index) => world.putPolicy({ tag: `t${index}`, maxConcurrent: 1 })),
    );
    const replies = await Promise.all(policies.map(({ id }) => put(id, { tag: "wanted" })));
    expect(statusesOf(replies)).toEqual([200, ...times(7, () => 400)]);
    expect(new Set((await list()).map(({ tag }) => tag)).size).toBe(8);
  });

  test("a rename racing a create leaves the tag one policy", async () => {
    const { id } = await world.putPolicy(EMAILS);
    await Promise.all([put(id, { tag: "wanted" }), world.putPolicy({ tag: "wanted", maxConcurrent: 1 })]);
    expect((await list()).filter(({ tag }) => tag === "wanted")).toHaveLength(1);
  });

  test("racing updates of different fields all take effect", async () => {
    const { id } = await world.putPolicy(EMAILS);
    const changes = [{ maxConcurrent: 7 }, { requestTimeoutSeconds: 7 }, { retryMaxAttempts: 7 }];
    await Promise.all(changes.map((change) => update(id, change)));
    expect(await list()).toMatchObject([Object.assign({}, ...changes)]);
  });
});

describe("refusals change nothing", () => {
  let emails: TagPolicy;
  let plain: TagPolicy;
  beforeAll(async () => {
    world = await createWorld();
    emails = await world.putPolicy(EMAILS);
    plain = await world.putPolicy({ tag: "plain", maxConcurrent: 1 });
    // The changes above are still being announced to waiting triggers.
    await world.advance(SECOND);
  });

  test.each([
    [{}, NEEDS_A_SETTING],
    [{ retryMaxAttempts: 3, retryJitter: true, retryOn: "non_2xx" }, NEEDS_A_SETTING],
    [{ throughput: {}, retryStrategy: "none" }, NEEDS_A_SETTING],
    [{ maxConcurrent: 0 }, "maxConcurrent must be ≥ 1"],
    [{ retryStrategy: "fixed" }, NEEDS_A_DELAY],
    [{ throughput: { "31d": 1 } }, "31d"],
    [{ throughput: { "1d": 0.03 } }, "1d"],
    [{ throughput: { "01s": 1 } }, "01s"],
    [{ throughput: { "1w": 1 } }, "1w"],
    [{ throughput: { "1s": -1 } }, "1s"],
    [{ throughput: { "1s": "5" } }, "throughput.1s must be a number"],
    [{ throughput: [], maxConcurrent: 1 }, "throughput"],
    [{ throughput: Object.fromEntries(times(9, (index) => [`${index + 1}s`, 1])) }, "8 windows"],
    [{ requestTimeoutSeconds: 3601 }, "requestTimeoutSeconds"],
    [{ maxConcurrency: 1 }, '"maxConcurrency"'],
    [{ maxConcurrent: 1, retryOn: "4xx" }, "retryOn"],
    [{ tag: undefined, maxConcurrent: 1 }, "tag"],
  ])("POST %j: %s", (body, named) =>
    expectNothingStored(world, () => post({ tag: "emails", ...body }), 400, named),
  );

  test("only the first fault is named, in the documented order", async () => {
    const body = {
      tag: "a b",
      throughput: { x: 1 },
      maxConcurrent: 0,
      requestTimeoutSeconds: 0,
      retryMaxAttempts: 0,
    };
    for (const field of Object.keys(body)) {
      expect((await post(body)).body.message.split(" ")[0]).toBe(field);
      body[field] = field === "tag" ? "a" : undefined;
    }
    expect((await post(body)).body.message).toBe(NEEDS_A_SETTING);
  });

  test.each(["tag", "retryStrategy", "retryJitter", "retryOn"])("PUT cannot set %s to null", (field) =>
    expectNothingStored(world, () => put(emails.id, { [field]: null }), 400, field),
  );

  test("PUT applies the retry rules to the result", async () => {
    await expectNothingStored(world, () => put(plain.id, { retryStrategy: "fixed" }), 400, NEEDS_A_DELAY);
    await expectNothingStored(
      world,
      () => put(emails.id, { retryInitialDelaySeconds: null }),
      400,
      NEEDS_A_DELAY,
    );
  });

  test.each(["emails", "a b"])("PUT cannot rename to %j", (tag) =>
    expectNothingStored(world, () => put(plain.id, { tag }), 400, "tag"),
  );

  test("PUT needs a body", () => expectRefusal(put(emails.id, undefined), 400, "body"));

  test.each(["POST", "PUT"])(
    "%s checks the media type, the format, the key, then the values",
    async (method) => {
      const path = method === "PUT" ? `/tag-policies/${emails.id}` : "/tag-policies";
      const send = (client, body: string, type = "application/json") =>
        client.api(method, path, { body, headers: { "content-type": type } });
      const stranger = world.withKey("ttr_wrong");
      const badValue = '{"tag": "a", "maxConcurrent": 0}';
      await expectRefusal(send(stranger, "{", "text/plain"), 415);
      await expectRefusal(send(stranger, "{"), 400, "JSON");
      await expectRefusal(send(stranger, '{"maxConcurrent": "2"}'), 400, "maxConcurrent");
      await expectRefusal(send(stranger, badValue), 401);
      await expectRefusal(send(world, badValue), 400, "maxConcurrent must be ≥ 1");
    },
  );

  test("PUT checks the id after the format and before the values", async () => {
    await expectRefusal(put(UNKNOWN_ID, { maxConcurrent: "2" }), 400);
    await expectRefusal(put(UNKNOWN_ID, { maxConcurrent: 0 }), 404, NOT_FOUND);
  });
});
