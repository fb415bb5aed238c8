import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { tracesOf } from "../support/table-traces.ts";
import { DAY, HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { claimsOf, qstashWorld, urlOf } from "./support.ts";

test("a message has QStash's headers and signature in place of Duecall's", async () => {
  const { world, q } = await qstashWorld();
  await ok(world.api("POST", "/signing-secrets", { json: { urlPrefix: urlOf("/") } }));
  const body = Buffer.from([0xff, 0, 1]);
  const headers = {
    "content-type": "a/b",
    "Upstash-Forward-X-Mine": "1",
    "X-Dropped": "1",
    "Upstash-Novel": "1",
  };
  const { messageId } = await ok(q.call("POST", `/publish/${urlOf("/a")}`, { headers, body }));
  await world.advance(SECOND);
  const [arrival] = world.target.arrivals;
  expect(arrival.body).toEqual(body);
  expect(arrival.headers).toEqual({
    "user-agent": "Upstash-QStash",
    "content-type": "a/b",
    "x-mine": "1",
    "upstash-message-id": messageId,
    "upstash-retried": "0",
    "upstash-caller-ip": "127.0.0.1",
    "upstash-signature": expect.any(String),
  });
  expect(claimsOf(arrival.headers["upstash-signature"], (await q.get("/keys")).current)).toMatchObject({
    iss: "Upstash",
    sub: urlOf("/a"),
    exp: world.start / 1000 + 300,
    body: `${createHash("sha256").update(body).digest("base64url")}=`,
  });
  expect(await world.trigger(messageId)).toMatchObject({ outcome: "succeeded" });
});

test.each(["/a//b/", "/a%2Fb/c+d@e", "/qstash/v2/x/", "/a/?b=1&b=2&c=two%20words&d=%2B"])(
  "the destination %s arrives as written",
  async (path) => {
    const { world, q } = await qstashWorld();
    await q.publish(path);
    await world.advance(SECOND);
    expect(world.target.arrivals.map(({ url }) => url)).toEqual([urlOf(path)]);
  },
);

test("a batch, or a destination escaped as a whole, carries any query exactly", async () => {
  const { world, q } = await qstashWorld();
  const url = urlOf("/a?b=1&c&b=2;d=a|b+c");
  await q.publish(encodeURIComponent(url));
  await q.batch([{ destination: url }]);
  await world.advance(SECOND);
  expect(world.target.arrivals.map((arrival) => arrival.url)).toEqual([url, url]);
});

test("the token and options may be in the query, and do not reach the target", async () => {
  const { world, q } = await qstashWorld();
  const query = `a=1&qstash_token=${world.apiKey}&upstash-method=PUT&upstash-header-forward=true`;
  const headers = { authorization: "Basic theirs", "x-all": "1", "x-key": world.apiKey };
  await ok(q.call("POST", `/publish/${urlOf("/a")}?${query}`, { headers }));
  await world.advance(SECOND);
  const [arrival] = world.target.arrivals;
  expect(arrival).toMatchObject({
    method: "PUT",
    path: "/a?a=1",
    headers: { authorization: "Basic theirs", "x-all": "1" },
  });
  expect(JSON.stringify(arrival.headers)).not.toMatch(new RegExp(`${world.apiKey}|forwarded|"host"`));
});

test("a delay is never cut short, and a time outranks it", async () => {
  const { world, q, secondsOf } = await qstashWorld();
  await world.advance(400);
  await q.publish("/delayed", { Delay: "1m30s" });
  await q.publish("/timed", { Delay: "1d", "Not-Before": String(world.start / 1000 + 20) });
  await q.publish("/past", { Delay: "1d", "Not-Before": "5" });
  await world.advance(2 * MINUTE);
  expect(["/delayed", "/timed", "/past"].map(secondsOf)).toEqual([[91], [20], [0]]);
});

test("any failure is retried three times with QStash's backoff", async () => {
  const { world, q, secondsOf } = await qstashWorld();
  world.target.respond({ status: 404 });
  await q.publish("/a");
  await world.advance(DAY);
  expect(secondsOf("/a")).toEqual([0, 12, 160, 1968]);
  expect(world.target.arrivals.map(({ headers }) => headers["upstash-retried"])).toEqual([
    "0",
    "1",
    "2",
    "3",
  ]);
});

test.each([
  [{}, [0, 20, 60]],
  [{ "retry-after": "3" }, [0, 3, 6]],
  [{ "x-ratelimit-reset-tokens": "1m5s" }, [0, 65, 130]],
  [{ "retry-after": "Fri, 01 Jun 2029 12:00:09 GMT" }, [0, 9, 10]],
  [{ "retry-after": "90000" }, [0, 20, 60]],
])("with an expression and the response headers %j, attempts are at %j", async (headers, seconds) => {
  const { world, q, secondsOf } = await qstashWorld();
  world.target.respond({ status: 500, headers });
  await q.publish("/a", { Retries: "2", "Retry-Delay": "pow(2, retried) * 20000" });
  await world.advance(HOUR);
  expect(secondsOf("/a")).toEqual(seconds);
});

test("a 489 gives up only with its header", async () => {
  const { world, q, secondsOf } = await qstashWorld();
  world.target.on("/bare", { status: 489 });
  world.target.on("/final", { status: 489, headers: { "upstash-nonretryable-error": "true" } });
  for (const path of ["/bare", "/final"]) await q.publish(path, { Retries: "1" });
  await world.advance(MINUTE);
  expect(["/bare", "/final"].map(secondsOf)).toEqual([[0, 12], [0]]);
});

test("racing duplicates make one message, and after ten minutes a new one", async () => {
  const { world, q } = await qstashWorld({ latencyMs: 3 });
  const publish = () => q.post("/publish", "/a", { "Deduplication-Id": "once" });
  const replies = await Promise.all(Array.from({ length: 8 }, publish));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(202)]);
  expect(new Set(replies.map(({ body }) => body.messageId)).size).toBe(1);
  await world.advance(9 * MINUTE);
  expect((await publish()).body).toMatchObject({ messageId: replies[0].body.messageId, deduplicated: true });
  await world.advance(61 * SECOND);
  expect((await publish()).status).toBe(200);
  await world.advance(SECOND);
  expect(world.target.arrivals).toHaveLength(2);
});

test("a duplicate stores the message of a publish that broke off, and no sooner than it asks", async () => {
  const { world, q, secondsOf } = await qstashWorld();
  world.onCall((call) => call.input.Item?.pk?.S.startsWith("QP#"), "kill-after");
  const publish = () => q.post("/publish", "/a", { "Deduplication-Id": "once", Delay: "30s" });
  expect((await publish()).status).toBe(503);
  world.clearFaults();
  await world.advanceTo(world.start + MINUTE);
  await ok(publish());
  await world.advance(MINUTE);
  expect(secondsOf("/a")).toEqual([90]);
});

test("content tells duplicates apart by destination, body and headers, within a batch too", async () => {
  const { world, q } = await qstashWorld({ quota: 100 });
  const same = { destination: "/a", body: "1", options: { "Content-Based-Deduplication": "True" } };
  const replies = await q.batch([
    same,
    same,
    { ...same, body: "2" },
    { ...same, destination: "/b" },
    { ...same, options: { ...same.options, "Forward-A": "1" } },
    { ...same, options: { "Content-Based-Deduplication": "False" } },
  ]);
  expect(replies.map(({ deduplicated }) => deduplicated ?? false)).toEqual([
    false,
    true,
    false,
    false,
    false,
    false,
  ]);
  await q.batch([same]);
  await world.advance(SECOND);
  expect(world.target.arrivals).toHaveLength(5);
  expect((await world.schedule()).monthQuotaRemaining).toBe(94);
});

test("a batch takes Python's nulls, nests a group's replies, and goes on past a bad item", async () => {
  const { world, q } = await qstashWorld();
  const endpoints = [{ url: urlOf("/1"), name: "one" }, { url: urlOf("/2") }];
  await ok(q.call("POST", "/topics/all/endpoints", { json: { endpoints } }));
  const item = { destination: urlOf("/a"), headers: { "UPSTASH-forward-a": "✓" }, body: null, queue: null };
  const far = { ...item, headers: { "Upstash-Not-Before": "99999999999" } };
  const json = [item, far, 7, { destination: "none" }, { ...item, destination: "all" }];
  expect(await ok(q.call("POST", "/batch", { json }))).toEqual([
    { messageId: expect.any(String), url: item.destination },
    { error: expect.stringContaining("Upstash-Not-Before") },
    { error: expect.any(String) },
    { error: 'URL group "none" not found' },
    endpoints.map(({ url }) => ({ messageId: expect.any(String), url })),
  ]);
  await world.advance(SECOND);
  expect(world.target.arrivals.map(({ headers }) => headers["upstash-topic-name"]).sort()).toEqual([
    "all",
    "all",
    undefined,
  ]);
});

test("a callback follows every attempt and a failure callback the last, each with its own options", async () => {
  const { world, q, secondsOf } = await qstashWorld();
  world.target.on("/a", { status: 500, body: "x".repeat(20_000), headers: { "x-why": "down" } });
  world.target.on("/failed", { status: 400 });
  const options = {
    Retries: "1",
    "Forward-My-Header": "x",
    Callback: urlOf("/each"),
    "Failure-Callback": urlOf("/failed"),
    "Failure-Callback-Method": "PUT",
    "Failure-Callback-Delay": "10s",
    "Failure-Callback-Retries": "2",
    "Failure-Callback-Retry-Delay": "5000",
    "Failure-Callback-Forward-Own": "1",
  };
  const messageId = await q.publish("/a", options, "hello");
  await world.advance(HOUR);
  expect(["/each", "/failed"].map(secondsOf)).toEqual([
    [0, 12],
    [22, 27, 32],
  ]);
  const told = {
    status: 500,
    header: { "X-Why": ["down"] },
    body: btoa("x".repeat(20_000)),
    maxRetries: 1,
    sourceMessageId: messageId,
    url: urlOf("/a"),
    method: "POST",
    sourceHeader: { "My-Header": ["x"] },
    sourceBody: btoa("hello"),
    notBefore: world.start,
    createdAt: world.start,
    callerIP: "127.0.0.1",
  };
  expect(world.target.arrivalsAt("/each").map(({ text }) => JSON.parse(text))).toEqual(
    [0, 1].map((retried) => ({ ...told, retried })),
  );
  const [failure] = world.target.arrivalsAt("/failed");
  const [{ dlqId }] = (await q.get("/dlq")).messages;
  expect(JSON.parse(failure.text)).toEqual({ ...told, retried: 1, dlqId });
  expect(failure).toMatchObject({ method: "PUT", headers: { own: "1", "content-type": "application/json" } });
  expect(claimsOf(failure.headers["upstash-signature"], (await q.get("/keys")).current).sub).toBe(
    urlOf("/failed"),
  );
});

test("a callback URL that an edit puts in is not told the stored request", async () => {
  const { world, q } = await qstashWorld();
  const id = await q.publish("/a", { Delay: "5s", Callback: urlOf("/own"), "Forward-A": "s3cr3t" });
  await ok(world.api("PATCH", `/triggers/${id}`, { json: { callbackUrl: urlOf("/other") } }));
  await world.advance(MINUTE);
  expect(world.target.arrivals.map(({ path, text }) => [path, text.includes("s3cr3t")])).toEqual([
    ["/a", false],
    ["/other", false],
  ]);
});

test("erasing a message or a schedule leaves nothing of it, and a duplicate does not bring it back", async () => {
  const { world, q } = await qstashWorld();
  world.target.respond({ status: 500 });
  const options = { Label: "s3cr3t", Callback: urlOf("/s3cr3t"), "Failure-Callback": urlOf("/s3cr3t/2") };
  const once = { ...options, Retries: "1", "Deduplication-Id": "s3cr3t" };
  const id = await q.publish("/a", once, "s3cr3t ".repeat(2000));
  await ok(q.post("/schedules", "/a", { ...options, Cron: "0 0 1 1 *", "Schedule-Id": "s3cr3t" }));
  await world.advance(20 * SECOND);
  const [schedule] = await world.triggers({ kind: "recurring" });
  const texts = [id, schedule.id, "s3cr3t"];
  expect(tracesOf(world, texts).length).toBeGreaterThan(5);
  for (const each of [id, schedule.id]) await ok(world.api("DELETE", `/triggers/${each}`));
  await world.advance(3 * MINUTE);
  expect((await q.post("/publish", "/a", once)).status).toBe(202);
  // The audit log names the schedule that was set.
  expect(tracesOf(world, texts).filter((key) => !key.startsWith("AU#"))).toEqual([]);
});

test("a project's pause and its quota apply", async () => {
  const { world, q } = await qstashWorld({ quota: 1 });
  await ok(world.api("POST", "/pauses", { json: {} }));
  await q.publish("/a");
  expect(await q.post("/publish", "/a")).toMatchObject({
    status: 429,
    headers: { "ratelimit-limit": "1", "ratelimit-reset": String(Date.UTC(2029, 6) / 1000) },
    body: { error: expect.any(String) },
  });
  await world.advance(MINUTE);
  expect(world.target.arrivals).toEqual([]);
});
