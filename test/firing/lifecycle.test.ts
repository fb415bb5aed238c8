import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { arrivalPaths, arrivalTimes, attemptsOf, fixedRetries, iso, statusOf, unsweptWorld } from "./rig.ts";

test("a trigger is registered, then running, then completed, and its execution follows", async () => {
  const world = await unsweptWorld();
  world.target.respond({ status: 201, latencyMs: 5 * SECOND });
  const { triggerId } = await world.schedule({ at: "now | add 10s" });
  const due = iso(world.start + 10 * SECOND);

  await world.advance(9899);
  expect(await world.trigger(triggerId)).toMatchObject({
    status: "registered",
    attempts: 0,
    nextAttemptAt: due,
  });
  await world.advance(SECOND);
  expect(await world.trigger(triggerId)).toMatchObject({ status: "running", attempts: 1, outcome: null });
  const [started] = await attemptsOf(world, triggerId);
  expect(started).toMatchObject({
    status: "started",
    startedAt: due,
    completedAt: null,
    responseStatus: null,
  });

  await world.advance(5 * SECOND);
  expect(await world.trigger(triggerId)).toMatchObject({ status: "completed", nextAttemptAt: null });
  expect(await attemptsOf(world, triggerId)).toMatchObject([
    { id: started.id, status: "complete", triggeredBy: "schedule", durationMs: 5000, responseStatus: 201 },
  ]);
});

test("with retries it goes from running to retrying and back, until an attempt succeeds", async () => {
  const world = await unsweptWorld();
  world.target.respond(
    { status: 503, latencyMs: 2000 },
    { fail: "reset", latencyMs: 2000 },
    { latencyMs: 2000 },
  );
  await world.putPolicy({ tag: "t", ...fixedRetries(2) });
  const { triggerId } = await world.schedule({ tags: "t" });
  const statuses = [];
  for (const second of [1, 3, 5, 7, 9, 11]) {
    await world.advanceTo(world.start + second * SECOND);
    statuses.push(await statusOf(world, triggerId));
  }
  expect(statuses).toEqual(["running", "retrying", "running", "retrying", "running", "completed"]);
  expect(await world.trigger(triggerId)).toMatchObject({
    outcome: "succeeded",
    attempts: 3,
    lastError: null,
  });
  expect(await attemptsOf(world, triggerId)).toMatchObject([
    { attemptNumber: 1, triggeredBy: "schedule", responseStatus: 503, isDeadLetter: false },
    { attemptNumber: 2, triggeredBy: "retry", responseStatus: null, isDeadLetter: false },
    { attemptNumber: 3, triggeredBy: "retry", responseStatus: 200, isDeadLetter: false },
  ]);
});

test("only a 2xx succeeds; with no policy anything else is a dead letter at once, redirects too", async () => {
  const world = await unsweptWorld();
  const statuses = [200, 204, 299, 300, 301, 302, 303, 307, 308, 404, 429, 500];
  const headers = { location: world.target.url("/elsewhere") };
  world.target.respond(({ url }) => ({ status: Number(url.slice(-3)), headers }));
  world.target.on("/refused", { fail: "connect" });
  const [refused, ...answered] = await world.bulk(
    ["refused", ...statuses].map((end) => ({ url: `/${end}` })),
  );
  await world.advance(HOUR);

  expect(arrivalPaths(world).sort()).toEqual(statuses.map((status) => `/${status}`));
  for (const [n, { triggerId }] of answered.entries()) {
    const isFailure = statuses[n] >= 300;
    const outcome = isFailure ? "failed" : "succeeded";
    expect(await world.trigger(triggerId)).toMatchObject({ status: "completed", outcome });
    expect(await attemptsOf(world, triggerId)).toMatchObject([
      { responseStatus: statuses[n], isDeadLetter: isFailure },
    ]);
  }
  expect(await attemptsOf(world, refused.triggerId)).toMatchObject([
    { responseStatus: null, errorMessage: expect.stringContaining("ECONNREFUSED"), isDeadLetter: true },
  ]);
});

test("retries and replays resend the stored request, with nothing new but the trace headers", async () => {
  const world = await unsweptWorld();
  world.target.respond({ status: 500 }, { status: 200 });
  await world.putPolicy({ tag: "t", ...fixedRetries(1) });
  const own = { "Idempotency-Key": "order-7-reminder", "Content-Type": "application/json" };
  const request = { method: "PUT", url: world.target.url("/orders?id=7"), body: '{"order": 7}' };
  const { triggerId } = await world.schedule({ ...request, headers: own, tags: "t" });
  await world.advance(5 * SECOND);
  await ok(world.replay(triggerId));
  await world.advance(SECOND);

  const { arrivals } = world.target;
  expect(arrivals).toHaveLength(3);
  for (const { method, url, text, rawHeaders } of arrivals) {
    expect({ method, url, body: text }).toEqual(request);
    expect(rawHeaders.filter(([name]) => !/^(traceparent$|b3$|Duecall-)/.test(name))).toEqual([
      ...Object.entries(own),
      ["User-Agent", expect.stringMatching(/^Duecall\//)],
    ]);
  }
  expect(new Set(arrivals.flatMap(({ headers }) => [headers.traceparent, headers.b3])).size).toBe(6);
});

describe("a time", () => {
  test("loses its milliseconds, which are not rounded", async () => {
    const world = await unsweptWorld();
    const { scheduledAt } = await world.schedule({ at: world.start + 5999 });
    await world.advance(MINUTE);
    expect(scheduledAt).toBe(iso(world.start + 5000));
    expect(arrivalTimes(world)).toEqual([5000]);
  });

  test("within the current second is past, and skipped if the call says so, while `now` fires right away", async () => {
    const world = await unsweptWorld();
    await world.advance(200);
    const skipped = await world.schedule({ runMissed: false, at: world.start + 900, url: "/absolute" });
    await world.schedule({ at: "now", url: "/now" });
    await world.advance(MINUTE);
    expect(await statusOf(world, skipped.triggerId)).toBe("skipped");
    expect(arrivalPaths(world)).toEqual(["/now"]);
    expect(arrivalTimes(world)).toEqual([200]);
  });

  test("in the past fires only with ttr-run-missed, whatever sweeps come by", async () => {
    const world = await unsweptWorld();
    await world.schedule({ at: world.start - HOUR, url: "/skipped" });
    await world.schedule({ at: world.start - HOUR, url: "/missed", runMissed: true });
    await world.advance(MINUTE);
    await world.sweep({ rearm: true });
    await world.advance(MINUTE);
    expect(arrivalPaths(world)).toEqual(["/missed"]);
    expect(arrivalTimes(world)).toEqual([0]);
  });
});

test("a key sent again while its trigger is running makes a second trigger, and both fire", async () => {
  const world = await unsweptWorld();
  world.target.respond({ latencyMs: 5 * SECOND });
  const first = await world.schedule({ customKey: "k", url: "/first" });
  await world.advance(SECOND);
  const second = await world.schedule({ customKey: "k", url: "/second" });
  await world.advance(MINUTE);
  expect(second.triggerId).not.toBe(first.triggerId);
  expect(arrivalPaths(world)).toEqual(["/first", "/second"]);
});

test("a response with zero bytes is recorded, up to 10,240 of them", async () => {
  const world = await unsweptWorld();
  world.target.respond({ body: "\0".repeat(20_000) });
  const { triggerId } = await world.schedule();
  await world.advance(SECOND);
  expect(await attemptsOf(world, triggerId)).toMatchObject([
    { responseStatus: 200, responseBody: "\0".repeat(10_240), responseSize: 20_000, errorMessage: null },
  ]);
});

test.each([
  [{ body: "a".repeat(10_240) }, false],
  [{ body: "a".repeat(10_241) }, true],
  [{ fail: "reset" }, false],
])("an execution says whether its response was truncated (%#)", async (answer, responseTruncated) => {
  const world = await unsweptWorld();
  world.target.respond(answer);
  const { triggerId } = await world.schedule();
  await world.advance(SECOND);
  expect(await attemptsOf(world, triggerId)).toMatchObject([{ responseTruncated }]);
});

test("a token in the path is sent but never shown, and the URL as it is shown is refused", async () => {
  const world = await unsweptWorld();
  const path = "/services/T01/a1b2c3d4e5f6g7h8i9j0WXYZ";
  const { triggerId } = await world.schedule({ url: path, callbackUrl: "/done" });
  await world.advance(2 * SECOND);
  expect(arrivalPaths(world)).toEqual([path, "/done"]);

  const trigger = await world.trigger(triggerId);
  expect(trigger.url).toBe(world.target.url("/services/T01/***WXYZ"));
  const shown = [trigger, await attemptsOf(world, triggerId), world.logs, world.target.arrivals[1].text];
  expect(JSON.stringify(shown)).not.toContain("a1b2c3");
  for (const fields of [{ url: trigger.url }, { url: world.target.url(), callbackUrl: trigger.url }]) {
    const reply = await world.api("POST", "/bulk", { json: { items: [{ scheduledAt: "now", ...fields }] } });
    expect(reply).toMatchObject({ status: 400, text: expect.stringContaining("holds the mask ***") });
  }
});

test("each attempt leaves one log line and is counted", async () => {
  const world = await unsweptWorld();
  world.target.respond({ status: 500 });
  await world.putPolicy({ tag: "t", ...fixedRetries(1, { retryMaxAttempts: 2 }) });
  const { triggerId } = await world.schedule({ tags: "t" });
  await world.advance(MINUTE);
  expect(world.logs.filter(({ message }) => message === "Attempt finished")).toMatchObject([
    { triggerId, attemptNumber: 1, responseStatus: 500, result: "retrying" },
    { triggerId, attemptNumber: 2, responseStatus: 500, result: "dead letter" },
  ]);
  const total = (metric: string) =>
    world.metrics.reduce((sum, { name, value }) => sum + (name === metric ? value : 0), 0);
  expect(["Succeeded", "Failed", "DeadLetters"].map(total)).toEqual([0, 2, 1]);
});
