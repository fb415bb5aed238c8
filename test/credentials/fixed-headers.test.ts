import { beforeEach, describe, expect, test } from "vitest";
import { expectNothingStored, expectRefusal, retryAfter, times } from "../api/checks.ts";
import { MINUTE, ok, SECOND, type World } from "../support/world.ts";
import { arrivalOf, CLIENT, putCredential, putKey, quietWorld } from "./rig.ts";

let world: World;
beforeEach(async () => {
  world = await quietWorld({ latencyMs: 4 });
});

const keyAt = async (url: string, options = {}) =>
  (await arrivalOf(world, { url, ...options })).headers["x-key"];
const keysSent = (path: string) => world.target.arrivalsAt(path).map(({ headers }) => headers["x-key"]);

test("a credential replaces stored headers of its names, until it is deleted", async () => {
  const credential = await putKey(world, " fresh\n");
  expect(credential).toEqual({
    id: expect.any(String),
    urlPrefix: world.target.url("/api"),
    tag: null,
    type: "headers",
    headerNames: ["x-key"],
    updatedAt: expect.stringMatching(/^2029-06-01T12:00:00/),
  });
  const headers = { "x-key": "stale", "X-Other": "kept" };
  expect((await arrivalOf(world, { headers })).headers).toMatchObject({
    "x-key": "fresh",
    "x-other": "kept",
  });
  expect(await ok(world.api("DELETE", `/credentials/${credential.id}`))).toEqual({ ok: true });
  expect(await keyAt("/api/a", { headers })).toBe("stale");
  await expectRefusal(world.api("DELETE", `/credentials/${credential.id}`), 404);
  expect(world.items().filter(({ pk }) => pk.startsWith("V"))).toEqual([]);
});

test("a tag comes first, then the longest prefix, and each only under its own prefix", async () => {
  await putKey(world, "origin", { path: "" });
  await putKey(world, "deep", { path: "/api/deep" });
  await putKey(world, "tagged", { tag: "customer:1" });
  expect(await keyAt("/api/deep/a")).toBe("deep");
  expect(await keyAt("/api/deeper", { tags: ["customer:2"] })).toBe("origin");
  expect(await keyAt("/api/deep/a", { tags: ["other", "customer:1"] })).toBe("tagged");
  expect(await keyAt("/elsewhere", { tags: ["customer:1"] })).toBe("origin");
  expect(await keyAt("https://other.example.com/api", { tags: ["customer:1"] })).toBeUndefined();
});

describe.each([
  ["a prefix", {}],
  ["a tag", { tag: "t" }],
])("rotating the credential of %s", (_, scope) => {
  test("reaches a pending trigger, a retry and a replay, and keeps the id", async () => {
    const { id } = await putKey(world, "old", scope);
    await retryAfter(world, "t", 5);
    world.target.on("/api/retried", { status: 500 }, {});
    const [, , { triggerId }] = await world.bulk([
      { url: "/api/pending", tags: ["t"], at: "now | add 4s" },
      { url: "/api/retried", tags: ["t"] },
      { url: "/api/replayed", tags: ["t"] },
    ]);
    await world.advanceTo(world.start + 3 * SECOND);
    expect((await putKey(world, "new", scope)).id).toBe(id);
    await ok(world.replay(triggerId));
    await world.advance(MINUTE);
    expect(["pending", "retried", "replayed"].map((name) => keysSent(`/api/${name}`))).toEqual([
      ["new"],
      ["old", "new"],
      ["old", "new"],
    ]);
  });

  test("reaches a backlog that is being sent within a second", async () => {
    await putKey(world, "old", scope);
    await world.putPolicy({ tag: "t", throughput: { "1s": 10 } });
    await world.bulk(times(50, () => ({ url: "/api/a", tags: ["t"] })));
    await world.advance(1500);
    await putKey(world, "new", scope);
    const boundFrom = world.now() + SECOND;
    await world.advance(5 * SECOND);
    const late = world.target.arrivals.filter(({ at }) => at >= boundFrom);
    expect(keysSent("/api")[0]).toBe("old");
    expect(new Set(late.map(({ headers }) => headers["x-key"]))).toEqual(new Set(["new"]));
  });

  test("reaches an attempt whose claim is slow", async () => {
    await putKey(world, "old", scope);
    const isClaim = ({ input }) => input.Item.doc.S.includes("reapAt");
    world.onCall({ function: "executor", operation: "PutItem", where: isClaim }, () =>
      world.clock.sleep(1500).then(() => undefined),
    );
    await world.schedule({ url: "/api/a", tags: ["t"] });
    await world.advance(300);
    await putKey(world, "new", scope);
    await world.advance(5 * SECOND);
    expect(keysSent("/api")).toEqual(["new"]);
  });
});

test("no URL outside the prefix gets the credential, nor one that a server might resolve to outside", async () => {
  await putKey(world, "secret");
  await putKey(world, "secret", { tag: "t" });
  const climbs = ["..", "%2e%2E", ".%2e", "%252e%252e", "..;x", "..%00", "..%20", ".%09.", "a/../.."];
  const urls = [
    ...climbs.map((climb) => `/api/${climb}/admin`),
    ...["/api/..", "/api/..%2fadmin", "/api/..\\admin", "/api/..%5cadmin", "/api/..%3f", "/api/..?a=b"],
    ...["/api-v2", "/API", "/x/api", "/?/api/", "/api%2fa"],
    "http://target.example.com/api/a",
    "https://target.example.com:8443/api/a",
    "https://target.example.com.other.example.com/api/a",
    "https://target.example.com@other.example.com/api/a",
  ];
  await world.bulk([...urls, "/api/a..b/inside"].map((url) => ({ url, tags: ["t"] })));
  await world.advance(2 * SECOND);
  expect(world.target.arrivals).toHaveLength(urls.length + 1);
  const withKey = world.target.arrivals.filter(({ headers }) => headers["x-key"]);
  expect(withKey.map(({ path }) => path)).toEqual(["/api/a..b/inside"]);
});

test("an edit that moves a trigger out of the prefix leaves the credential behind", async () => {
  await putKey(world, "secret");
  await retryAfter(world, "t", 5);
  world.target.on("/api", { status: 500 });
  const { triggerId } = await world.schedule({ url: "/api/a", tags: ["t"] });
  await world.advance(2 * SECOND);
  await world.schedule({ triggerId, url: "/moved", tags: ["t"] });
  await world.advance(MINUTE);
  expect([keysSent("/api"), keysSent("/moved")]).toEqual([["secret"], [undefined]]);
});

test.each(["/moved", "/api/%2e%2e/moved", "https://other.example.com/api/a"])(
  "a partial edit of the URL to %s leaves the credential behind, also in a replay",
  async (to) => {
    await putKey(world, "secret");
    const { triggerId } = await world.schedule({ url: "/api/a" });
    await world.advance(2 * SECOND);
    const url = to.startsWith("/") ? world.target.url(to) : to;
    await ok(world.api("PATCH", `/triggers/${triggerId}`, { json: { url } }));
    await ok(world.replay(triggerId));
    await world.advance(2 * SECOND);
    expect(keysSent("")).toEqual(["secret", undefined]);
  },
);

test("a value is in no reply, log or callback, and is masked where the target repeats it", async () => {
  const value = "sk/Live4bC9dE2fG7hJ";
  const credential = await putCredential(world, { headers: { Authorization: `Bearer ${value}` } });
  world.target.on("/api", {
    status: 400,
    headers: { "x-seen": `Bearer ${value}` },
    body: `Bad key ${value}.`,
  });
  const { triggerId } = await world.schedule({ url: "/api/a", callbackUrl: "/done" });
  await world.advance(3 * SECOND);

  const [execution] = await world.executions();
  expect(execution).toMatchObject({ responseHeaders: { "x-seen": "***" }, responseBody: "Bad key ***." });
  const shown = [
    credential,
    world.logs,
    world.target.arrivalsAt("/done").map(({ text, headers }) => [text, headers]),
  ];
  for (const path of ["/credentials", "/triggers", `/triggers/${triggerId}/request`]) {
    shown.push(await ok(world.api("GET", path)));
  }
  expect(JSON.stringify(shown)).toContain("Bad key ***");
  expect(JSON.stringify(shown)).not.toContain("Live4bC9");
  const holders = world.items().filter((item) => JSON.stringify(item).includes("Live4bC9"));
  expect(holders).toHaveLength(1);
});

test("nothing is sent while the credential cannot be read", async () => {
  await putKey(world, "secret");
  const readsSet = ({ input }) => JSON.stringify(input).includes('"V#');
  world.onCall({ function: "executor", where: readsSet }, "deny", { times: Infinity });
  await world.schedule({ url: "/api/a" });
  await world.advanceUntil(() => JSON.stringify(world.logs).includes("Reading secrets failed"), {
    stepMs: SECOND,
  });
  expect(world.target.arrivals).toEqual([]);
  world.clearFaults();
  await world.advance(MINUTE);
  expect(keysSent("/api")).toEqual(["secret"]);
});

test("another project neither sees, deletes nor sends it", async () => {
  const { id } = await putKey(world, "secret");
  const other = await world.addProject();
  await ok(
    other.api("POST", "/credentials", { json: { urlPrefix: world.target.url("/b"), oauth2: CLIENT } }),
  );
  await expectNothingStored(world, () => other.api("DELETE", `/credentials/${id}`), 404);
  expect((await other.api("GET", "/credentials")).text).not.toContain(id);
  await other.schedule({ url: "/api/a" });
  await world.advance(SECOND);
  expect(keysSent("/api")).toEqual([undefined]);
});

test.each([
  [{}, "exactly one of headers, oauth2 and aws"],
  [{ headers: { a: "b" }, oauth2: CLIENT }, "exactly one of headers, oauth2 and aws"],
  [{ headers: {} }, "at least one"],
  [{ headers: { a: " " } }, "headers.a must not be empty"],
  [{ headers: { a: "b", A: "c" } }, "headers.A is given twice"],
  [{ headers: { Host: "b" } }, "headers.Host"],
  [{ headers: { a: "b\r\nc: d" } }, "line break"],
  [{ headers: { a: "b".repeat(17_000) } }, "16384 bytes"],
  [{ headers: { a: "b" }, tag: "customer:*" }, "tag must be one tag"],
  [{ headers: { a: "b" }, urlPrefix: "https://example.com/a/../b" }, "urlPrefix"],
  [{ oauth2: { ...CLIENT, clientSecret: "" } }, "oauth2.clientSecret"],
  [{ oauth2: { ...CLIENT, scopes: "a" } }, "oauth2.scopes"],
  [{ oauth2: { ...CLIENT, tokenUrl: "https://a:b@example.com" } }, "oauth2.tokenUrl"],
  [{ oauth2: { ...CLIENT, tokenUrl: "http://127.0.0.1/token" } }, "not a public address"],
])("wrong credential %# is refused", (fields, named) => {
  const json = { urlPrefix: "https://example.com", ...fields };
  return expectNothingStored(world, () => world.api("POST", "/credentials", { json }), 400, named);
});

test("an origin that is full refuses more, and says what to do", async () => {
  for (let count = 0; count < 16; count++) await putKey(world, "k".repeat(16_000), { path: `/${count}` });
  const json = { urlPrefix: world.target.url(), headers: { a: "k".repeat(16_000) } };
  await expectNothingStored(world, () => world.api("POST", "/credentials", { json }), 400, "give it a tag");
});
