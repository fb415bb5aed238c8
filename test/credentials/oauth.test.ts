import { describe, expect, test } from "vitest";
import { retryAfter, times } from "../api/checks.ts";
import { HOUR, MINUTE, mostInWindow, ok, SECOND, type World, type WorldOptions } from "../support/world.ts";
import {
  arrivalOf,
  CLIENT,
  putCredential,
  quietWorld,
  serveTokens,
  TOKEN_URL,
  tokenRequests,
  tokensSent,
} from "./rig.ts";

async function oauthWorld(options: WorldOptions = {}) {
  const world = await quietWorld({ latencyMs: 4, ...options });
  await putCredential(world, { oauth2: CLIENT });
  return world;
}

const MANY_EXECUTORS = { dispatchBatchSize: 1, reuseInstances: false };

async function sendInBatches(world: World, batches: number, size: number, at = "now | add 3s") {
  await Promise.all(times(batches, () => world.bulk(times(size, () => ({ url: "/api/a", at })))));
}

const attemptsOf = async (world: World, triggerId: string) =>
  (await world.executions({ triggerId }))
    .reverse()
    .map((each) => `${each.triggeredBy} ${each.responseStatus}`);

test("the token request is that of RFC 6749, sections 2.3.1 and 4.4.2", async () => {
  const world = await quietWorld();
  serveTokens(world);
  const oauth2 = {
    ...CLIENT,
    clientId: "a:b",
    clientSecret: "c d+é=",
    scope: "read  write",
    audience: "https://api",
  };
  expect(await putCredential(world, { oauth2 })).toMatchObject({
    type: "oauth2",
    headerNames: ["authorization"],
  });
  await arrivalOf(world, { headers: { Authorization: "Bearer stored" } });
  expect(tokenRequests(world)).toMatchObject([
    {
      method: "POST",
      text: "grant_type=client_credentials&scope=read+write&audience=https%3A%2F%2Fapi",
      headers: {
        authorization: `Basic ${btoa("a%3Ab:c+d%2B%C3%A9%3D")}`,
        "content-type": "application/x-www-form-urlencoded",
        "user-agent": expect.stringMatching(/^Duecall/),
      },
    },
  ]);
  expect(tokensSent(world)).toEqual(["1"]);
});

test("1,000 requests on many executors share one token, which no record shows", async () => {
  const world = await oauthWorld(MANY_EXECUTORS);
  serveTokens(world);
  await sendInBatches(world, 25, 40);
  await world.advance(10 * SECOND);
  expect(tokensSent(world)).toEqual(Array(1000).fill("1"));
  expect(new Set(world.target.arrivals.map(({ instance }) => instance)).size).toBeGreaterThanOrEqual(25);
  expect(tokenRequests(world)).toHaveLength(1);
  const executions = await ok(world.api("GET", "/executions"));
  expect(executions.executions[0].responseBody).toBe("You sent ***");
  expect(JSON.stringify([executions, world.logs])).not.toContain("AccessToken");
}, 60_000);

test("a token serves until shortly before it expires, or until its client is replaced", async () => {
  const world = await oauthWorld();
  serveTokens(world, { expiresIn: 600 });
  await world.bulk([0, 535, 545].map((seconds) => ({ url: "/api/a", at: `now | add ${seconds}s` })));
  await world.advance(10 * MINUTE);
  await putCredential(world, { oauth2: CLIENT });
  await arrivalOf(world);
  await putCredential(world, { oauth2: { ...CLIENT, clientSecret: "rotated" } });
  await arrivalOf(world);
  expect(tokensSent(world)).toEqual(["1", "1", "2", "2", "3"]);
  expect(world.items().filter(({ pk }) => pk.startsWith("VT#"))).toHaveLength(1);
});

test("a slow token server costs no attempt, and none of the target's timeout", async () => {
  const world = await oauthWorld();
  serveTokens(world, { latencyMs: 8 * SECOND });
  await world.putPolicy({ tag: "t", throughput: { "1s": 5 }, requestTimeoutSeconds: 1 });
  const { triggerId } = await world.schedule({ url: "/api/a", tags: ["t"] });
  await world.advance(15 * SECOND);
  expect(await attemptsOf(world, triggerId)).toEqual(["schedule 200"]);
  expect(tokenRequests(world)).toHaveLength(1);
});

test("when the executor that fetches dies, another takes over", async () => {
  const world = await oauthWorld(MANY_EXECUTORS);
  serveTokens(world);
  const savesToken = ({ input }) => input.Item.pk.S.startsWith("VT#");
  world.onCall({ function: "executor", operation: "PutItem", where: savesToken }, "kill-after");
  await world.schedule({ url: "/api/a" });
  await world.advance(SECOND);
  const { triggerId } = await world.schedule({ url: "/api/b" });
  await world.advance(20 * SECOND);
  expect(await attemptsOf(world, triggerId)).toEqual(["schedule 200"]);
});

test("executors that wait for a token go on waiting when another of them has taken over", async () => {
  const world = await oauthWorld(MANY_EXECUTORS);
  serveTokens(world, { latencyMs: 3 * SECOND });
  const savesToken = ({ input }) => input.Item.pk.S.startsWith("VT#");
  world.onCall({ function: "executor", operation: "PutItem", where: savesToken }, "kill-after");
  await world.schedule({ url: "/api/a" });
  await world.advance(100);
  const waiting = await Promise.all(times(3, () => world.schedule({ url: "/api/b" })));
  await world.advance(30 * SECOND);
  for (const { triggerId } of waiting) expect(await attemptsOf(world, triggerId)).toEqual(["schedule 200"]);
});

describe("a 401", () => {
  test("gets a new token and one more attempt, on any executor and with no retry policy", async () => {
    const world = await oauthWorld({ reuseInstances: false });
    const valid = serveTokens(world);
    await arrivalOf(world);
    valid.clear();
    const { triggerId } = await world.schedule({ url: "/api/a", callbackUrl: "/done" });
    await world.advance(5 * SECOND);
    expect(tokensSent(world)).toEqual(["1", "1", "2"]);
    expect(await attemptsOf(world, triggerId)).toEqual(["schedule 401", "retry 200"]);
    expect(await world.executions({ deadLetterOnly: "true" })).toEqual([]);
    expect(world.target.arrivalsAt("/done")).toHaveLength(1);
  });

  test("is a dead letter the second time, and its replay has an extra attempt again", async () => {
    const world = await oauthWorld();
    serveTokens(world);
    world.target.on("/api", { status: 401 });
    const { triggerId } = await world.schedule({ url: "/api/a" });
    await world.advance(MINUTE);
    expect(await world.trigger(triggerId)).toMatchObject({ outcome: "failed", attempts: 2 });
    await ok(world.replay(triggerId));
    await world.advance(MINUTE);
    expect(await attemptsOf(world, triggerId)).toEqual([
      "schedule 401",
      "retry 401",
      "replay 401",
      "retry 401",
    ]);
  });

  test("does not use up the policy's attempts", async () => {
    const world = await oauthWorld();
    serveTokens(world);
    world.target.on("/api", { status: 401 }, { status: 500 });
    await world.putPolicy({
      tag: "t",
      retryStrategy: "fixed",
      retryInitialDelaySeconds: 5,
      retryMaxAttempts: 2,
    });
    const { triggerId } = await world.schedule({ url: "/api/a", tags: ["t"] });
    await world.advance(MINUTE);
    expect(await attemptsOf(world, triggerId)).toEqual(["schedule 401", "retry 500", "retry 500"]);
  });

  test("to fixed headers gets no extra attempt", async () => {
    const world = await quietWorld();
    await putCredential(world, { headers: { Authorization: "Bearer fixed" } });
    world.target.respond({ status: 401 });
    await world.schedule({ url: "/api/a" });
    await world.advance(MINUTE);
    expect(world.target.arrivals).toHaveLength(1);
  });

  test("has its extra attempt under the tag's limits", async () => {
    const world = await oauthWorld();
    const valid = serveTokens(world);
    await arrivalOf(world, { url: "/api/first" });
    valid.clear();
    await world.putPolicy({ tag: "t", throughput: { "10s": 3 } });
    await world.bulk(times(3, () => ({ url: "/api/limited", tags: ["t"] })));
    await world.advance(MINUTE);
    const arrivals = world.target.arrivalsAt("/api/limited");
    expect(arrivals.map(({ status }) => status)).toEqual([401, 401, 401, 200, 200, 200]);
    expect(mostInWindow(arrivals, 10 * SECOND)).toBe(3);
    expect(tokenRequests(world)).toHaveLength(2);
  });

  test("to every request slows the fetching of tokens to one in 30 s", async () => {
    const world = await oauthWorld(MANY_EXECUTORS);
    serveTokens(world);
    world.target.on("/api", { status: 401 });
    await world.bulk(times(60, (index) => ({ url: "/api/a", at: `now | add ${2 * index}s` })));
    await world.advance(3 * MINUTE);
    expect(tokensSent(world)).toHaveLength(120);
    const lateFetches = tokenRequests(world).filter(({ at }) => at > world.start + 40 * SECOND);
    expect(mostInWindow(lateFetches, 30 * SECOND)).toBe(1);
  });
});

describe("a token server that departs from the standard", () => {
  const token = (type = "bearer") => ({
    body: JSON.stringify({ access_token: "AccessToken1", token_type: type }),
  });

  test.each(["BearerToken", "Application Access Token"])("may call its token %s", async (type) => {
    const world = await oauthWorld();
    world.target.on(TOKEN_URL, token(type));
    expect((await arrivalOf(world)).headers.authorization).toBe("Bearer AccessToken1");
  });

  test.each([
    [
      400,
      '{"error":"invalid_request","error_description":"A required parameter \\"client_id\\" is missing"}',
    ],
    [400, '{"status":400,"message":"missing client id"}'],
    [401, "<html>"],
  ])("may answer Basic authentication with %i %s, and gets the secret in the body", async (status, body) => {
    const world = await oauthWorld();
    world.target.on(TOKEN_URL, (request) =>
      request.body.includes(CLIENT.clientSecret) ? token() : { status, body },
    );
    await world.schedule({ url: "/api/a" });
    await world.advance(2 * SECOND);
    expect(tokensSent(world)).toEqual(["1"]);
    expect(tokenRequests(world).map(({ headers }) => "authorization" in headers)).toEqual([true, false]);
  });

  test("has both its refusals told, if they differ", async () => {
    const world = await oauthWorld();
    world.target.on(TOKEN_URL, { status: 401 }, { status: 400, body: '{"error":"invalid_scope"}' });
    await world.schedule({ url: "/api/a" });
    await world.advance(2 * SECOND);
    expect((await world.executions())[0].errorMessage).toBe(
      "No OAuth 2 token from login.example.com: it answered 401. With the secret in the body, it answered 400 (invalid_scope)",
    );
  });
});

describe("with no token", () => {
  const json = (reply: unknown, status = 200) => ({ status, body: JSON.stringify(reply) });

  test.each([
    [
      json({ error: "invalid_scope", error_description: `not for\n${CLIENT.clientSecret}` }, 403),
      "it answered 403 (invalid_scope: not for ***)",
    ],
    [{ status: 302, headers: { location: "/elsewhere" } }, "it answered 302"],
    [{ hang: true }, "Request timed out after 10s"],
    [{ fail: "reset" }, "Connection reset (ECONNRESET)"],
    [{ body: "<html>" }, "its answer is not JSON"],
    [json(null), "its answer has no access_token"],
    [json({ access_token: "a\r\nb: c" }), "its answer has no valid access_token"],
    ...["mac", "DPoP"].map((type): [object, string] => [
      json({ access_token: "a", token_type: type }),
      "its answer has a DPoP or MAC token, which can't be sent as Bearer",
    ]),
    [json({ access_token: "a", expires_in: "soon" }), "its answer has an expires_in that is not a number"],
    [json({ access_token: "a".repeat(11_000) }), "its answer is too long"],
  ])("answer %# is asked for once, and fails each attempt with its reason", async (answer, reason) => {
    const world = await oauthWorld(MANY_EXECUTORS);
    world.target.on(TOKEN_URL, answer);
    await sendInBatches(world, 4, 3);
    await world.advance(20 * SECOND);
    const failure = {
      responseStatus: null,
      errorMessage: `No OAuth 2 token from login.example.com: ${reason}`,
    };
    expect(await world.executions()).toMatchObject(Array(12).fill(failure));
    expect(world.target.arrivals.map(({ url }) => url)).toEqual([TOKEN_URL]);
    expect(JSON.stringify(world.logs)).not.toContain(CLIENT.clientSecret);
  });

  test("the server is asked ever more rarely, and retries succeed once it is back", async () => {
    const world = await oauthWorld();
    world.target.on(TOKEN_URL, { status: 503 });
    await retryAfter(world, "t", 1);
    const { triggerId } = await world.schedule({ url: "/api/a", tags: ["t"] });
    await world.advance(100 * SECOND);
    expect(tokenRequests(world)).toHaveLength(7);
    serveTokens(world);
    await world.advance(HOUR);
    expect(await world.trigger(triggerId)).toMatchObject({ outcome: "succeeded" });
  });
});
