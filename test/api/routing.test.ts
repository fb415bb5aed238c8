import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { toProxyInvocation } from "../../lib/local/gateway/proxy-event.ts";
import { API_ENDPOINTS } from "../../shared/contract/api-endpoints.ts";
import { SCHEDULE_ENDPOINTS } from "../../shared/contract/schedule-endpoints.ts";
import { createWorld, ok, type World } from "../support/world.ts";
import { expectNothingStored, expectRefusal, LATER, MIB, UNKNOWN_ID } from "./checks.ts";

const ROWS = Object.values({ ...SCHEDULE_ENDPOINTS, ...API_ENDPOINTS }).map((endpoint) => ({
  ...endpoint,
  method: endpoint.methods.at(-1),
  url: endpoint.path.replace(/\{.*\}/, UNKNOWN_ID),
  json: endpoint.path.endsWith("/backfill") ? { since: "now", until: "now" } : endpoint.body && {},
}));

let world: World;
beforeAll(async () => {
  world = await createWorld();
});

describe("paths and methods", () => {
  test.each(["/nothing", "/triggers/a/b/c", "/schedule/now", "/openapi-json"])("%s is 404", (path) =>
    expectRefusal(world.api("GET", path), 404, path),
  );

  test.each([
    ["POST", "/cancel", "DELETE"],
    ["GET", "/bulk", "POST"],
    ["PATCH", "/tag-policies", "GET, POST"],
    ["GET", `/tag-policies/${UNKNOWN_ID}`, "PUT, DELETE"],
    ["GET", "/triggers/replay", "POST"],
    ["TRACE", "/schedule", "GET, HEAD, OPTIONS, POST, PUT, PATCH, DELETE"],
  ])("%s %s is 405, and allows %s", async (method, path, allowed) => {
    const reply = await world.api(method, path);
    await expectRefusal(reply, 405, method);
    expect(reply.headers.allow).toBe(allowed);
  });

  test("a trailing slash is the same path", async () => {
    expect(await ok(world.api("GET", "/tag-policies/"))).toEqual({ tagPolicies: [] });
  });

  test.each(["team/eu:a@b", "team%2Feu%3Aa%40b"])("the tag %s is read whole from the path", async (tag) => {
    expect((await ok(world.api("GET", `/tags/${tag}`))).tag).toBe("team/eu:a@b");
  });

  test.each(["%E0%A4%A", "a%20b", "customer:*"])("/tags/%s is refused", (tag) =>
    expectRefusal(world.api("GET", `/tags/${tag}`), 400, tag === "a%20b" ? "a b" : tag),
  );

  test.each(ROWS.filter(({ path }) => path.includes("{id}")))(
    "$method $path is 404 for any id that names nothing",
    async ({ method, path, json }) => {
      for (const id of [UNKNOWN_ID, "x", "%00", "%23%2F", "é".repeat(3), "a".repeat(5000)]) {
        await expectRefusal(world.api(method, path.replace("{id}", id), { json }), 404);
      }
    },
  );
});

describe("under a prefix", () => {
  /** With a custom domain, unlike a stage, `event.path` holds the prefix too. */
  async function get(target: string, basePath: string, isCustomDomain = false) {
    const request = {
      method: "GET",
      target,
      headers: [["ttr-api-key", world.apiKey]],
      body: Buffer.alloc(0),
    };
    const { functionName, event } = toProxyInvocation(request, basePath, world.now());
    if (isCustomDomain) event.path = event.requestContext.path;
    return (await world.invoke(functionName, event)).result;
  }

  test.each([
    ["/", "", "/dashboard/"],
    ["/v1", "/v1", "/v1/dashboard/"],
    ["/v1/", "/v1", "/v1/dashboard/"],
    ["/tools/duecall", "/tools/duecall", "/tools/duecall/dashboard/"],
  ])("%s leads to the dashboard", async (target, basePath, location) => {
    expect(await get(target, basePath)).toMatchObject({ statusCode: 302, headers: { Location: location } });
  });

  test.each([false, true])("routes ignore it, and OpenAPI names it (custom domain: %s)", async (isCustom) => {
    expect(JSON.parse((await get("/v1/tags/a/b", "/v1", isCustom)).body).tag).toBe("a/b");
    expect(JSON.parse((await get("/v1/openapi.json", "/v1", isCustom)).body).servers).toEqual([
      { url: "/v1" },
    ]);
  });
});

describe.each(ROWS)("$method $path", ({ method, url, json, access, query, path }) => {
  test(access === "anyone" ? "needs no key" : "needs a key", async () => {
    const { status } = await world.withKey(undefined).api(method, url, { json });
    // A job's URL is its key, and this one leads nowhere.
    if (path.startsWith("/ack/")) expect(status).toBe(path.endsWith("/heartbeat") ? 404 : 400);
    else expect(status).toBe(access === "anyone" ? 200 : 401);
  });

  test("refuses an unknown ttr- header by name", () =>
    expectRefusal(world.api(method, url, { json, headers: { "TTR-Tag": "emails" } }), 400, '"ttr-tag"'));

  if (query !== "ignored" && query?.type !== "object" && url !== "/schedule") {
    test("refuses an unknown query parameter by name", () =>
      expectRefusal(world.api(method, `${url}?limt=`, { json }), 400, '"limt"'));
  }
});

describe("JSON bodies", () => {
  const post = (body, type = "application/json") =>
    world.api("POST", "/keys", { body, headers: { "content-type": type } });

  test.each([
    ["a byte order mark", '\ufeff{"name": "é"}', "application/json"],
    ["a charset and capitals", '{"name": "é"}', "Application/JSON; charset=UTF-8"],
    ["Windows line ends", '{\r\n\t"name": " é "\r\n}\r\n', "application/json"],
  ])("%s changes nothing", async (_, body, type) => {
    expect((await ok(post(body, type))).key.name).toBe("é");
  });

  test.each([
    ["", "missing"],
    ['{"name": "a",}', "not valid JSON"],
    ["[]", "JSON object"],
    ["null", "JSON object"],
    ['{"name": 1}', "name must be a string"],
    ['{"nmae": "a"}', '"nmae"'],
    ['{"name": "a", "__proto__": {}}', '"__proto__"'],
    ['{"name": "\\ud83d"}', "name must not hold half a surrogate pair"],
    [Buffer.from('{"name": "é"}', "latin1"), "not UTF-8"],
    [Buffer.from('\ufeff{"name": "a"}', "utf16le"), "not UTF-8"],
  ])("%j is refused: %s", (body, named) => expectNothingStored(world, () => post(body), 400, named));

  test("another media type is 415", () =>
    expectRefusal(post('{"name": "a"}', "application/x-www-form-urlencoded"), 415, "Content-Type"));

  test("over 1 MiB is 413", () => expectRefusal(post(" ".repeat(MIB + 1)), 413, "1 MiB"));

  test("an option is refused by an endpoint that has none", async () => {
    const { triggerId } = await world.schedule({ at: LATER });
    const cancel = (json) => world.api("POST", `/triggers/${triggerId}/cancel`, { json });
    await expectNothingStored(world, () => cancel({ dryRun: true }), 400, '"dryRun"');
    expect((await cancel({})).status).toBe(200);
  });
});

test("every kind of reply forbids caching and sniffing", async () => {
  const { triggerId } = await world.schedule({ at: LATER });
  const replies = [await world.cancel(triggerId)];
  for (const path of ["/", "/project", "/nothing"]) replies.push(await world.api("GET", path));
  expect(replies.map(({ status }) => status)).toEqual([204, 302, 200, 404]);
  for (const { headers } of replies) {
    expect(headers).toMatchObject({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
  }
});

test("no value in any field, header or parameter gives a 5xx", async () => {
  const fresh = await createWorld();
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("now", "1", "-1", "1e99", "0000-01-01", "9999-12-31", "cron(* * 30 2 *)", "e30", "W10"),
    fc.constant("x".repeat(3000)),
  );
  const item = { url: fresh.target.url(), scheduledAt: LATER, customKey: "key" };
  const validBodies = { "/bulk": { items: [item] }, "/declare": { scope: "s", items: [item] } };
  const validHeaders = { "ttr-url": item.url, "ttr-scheduled-at": LATER };

  const calls = ROWS.flatMap(({ method, url, headers, query, body }) => {
    const json = validBodies[url] ?? (body?.entries && { name: "a", tag: "a", maxConcurrent: 1 });
    const known = json && Object.fromEntries(Object.entries(json).filter(([name]) => name in body.entries));
    const usual = { json: known, headers: url === "/schedule" ? validHeaders : {} };
    const withEach = (schema, values, change) =>
      Object.keys(schema?.entries ?? {}).map((name) =>
        values.map((value) => [method, ...change(name, value)]),
      );
    const anyJson = fc.oneof(text, fc.jsonValue());
    return [
      ...withEach(headers, text, (name, value) => [
        url,
        { ...usual, headers: { ...usual.headers, [name]: value } },
      ]),
      ...withEach(query, text, (name, value) => [`${url}?${name}=${encodeURIComponent(value)}`, usual]),
      ...withEach(body, anyJson, (name, value) => [url, { json: { ...known, [name]: value } }]),
      ...withEach(body?.entries?.items?.item, anyJson, (name, value) => [
        url,
        { json: { ...known, items: [{ ...item, [name]: value }] } },
      ]),
    ];
  });
  await fc.assert(
    fc.asyncProperty(fc.oneof(...calls), async (call) => {
      expect((await fresh.api(...call)).status).toBeLessThan(500);
    }),
    { seed: 1, numRuns: 1500 },
  );
});
