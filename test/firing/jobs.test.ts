import { describe, expect, test } from "vitest";
import { expectNothingStored, expectRefusal } from "../api/checks.ts";
import { ack, ackPathOf, heartbeat } from "../support/jobs.ts";
import { tracesOf } from "../support/table-traces.ts";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { arrivalTimes, fixedRetries } from "./rig.ts";

async function startJob(item = {}, answer = {}) {
  const world = await createWorld();
  world.target.on("/job", { status: 202, ...answer });
  await world.putPolicy({ tag: "retried", ...fixedRetries(5), retryMaxAttempts: 2 });
  await world.advance(SECOND);
  const [{ triggerId: id }] = await world.bulk([{ url: "/job", ackTimeoutSeconds: 3600, ...item }]);
  await world.advance(SECOND);
  const attempts = async () => (await world.executions({ triggerId: id })).reverse();
  return { world, id, job: world.target.arrivals[0], attempts };
}

test("after a 202 the trigger runs with no executor, until its acknowledgement ends it", async () => {
  const { world, id, job, attempts } = await startJob({ callbackUrl: "https://target.example.com/told" });
  expect(job.headers["duecall-ack-timeout"]).toBe("3600");
  expect(world.host.running()).toEqual([]);
  await world.advance(20 * MINUTE);
  expect(await world.trigger(id)).toMatchObject({ status: "running", progress: null });

  expect(await ok(ack(world, job, { body: "42 pages" }))).toEqual({ ok: true });
  expect(await world.trigger(id)).toMatchObject({ status: "completed", outcome: "succeeded" });
  const [attempt] = await attempts();
  expect(attempt).toMatchObject({ responseStatus: 202, responseBody: "42 pages", errorMessage: null });
  expect(attempt.durationMs).toBeGreaterThan(20 * MINUTE);
  await world.advance(2 * HOUR);
  expect(world.target.arrivals.map(({ path }) => path)).toEqual(["/job", "/told"]);
  expect(world.metrics.filter(({ name }) => name === "Succeeded")).toHaveLength(2);
});

test.each([
  [200, "succeeded"],
  [500, "failed"],
])("an answer of %i ends the attempt by itself", async (status, outcome) => {
  const { world, id, job } = await startJob({}, { status });
  expect(await world.trigger(id)).toMatchObject({ status: "completed", outcome });
  await expectNothingStored(world, () => ack(world, job), 410);
  await expectNothingStored(world, () => heartbeat(world, job), 410);
});

test("without the setting there is no URL, and a 202 is a success", async () => {
  const { world, id, job } = await startJob({ ackTimeoutSeconds: undefined });
  expect(job.headers).not.toHaveProperty("duecall-ack-url");
  expect(await world.trigger(id)).toMatchObject({ outcome: "succeeded" });
});

test("a failure is retried as a 5xx is, under a URL of its own", async () => {
  const { world, id, job, attempts } = await startJob({ tags: ["retried"] });
  const failure = { outcome: "failed", body: "disk full" };
  await ok(ack(world, job, failure));
  await world.advance(10 * SECOND);
  expect(arrivalTimes(world)[1] - arrivalTimes(world)[0]).toBe(6 * SECOND);

  await ok(ack(world, job, failure));
  await expectNothingStored(world, () => ack(world, job), 410);
  await expectNothingStored(world, () => heartbeat(world, job), 410);
  expect((await world.trigger(id)).status).toBe("running");
  await ok(ack(world, world.target.arrivals[1], failure));
  expect(await world.trigger(id)).toMatchObject({ outcome: "failed", lastError: /acknowledged/ });
  expect(await attempts()).toMatchObject([
    { responseBody: "disk full", isDeadLetter: false },
    { isDeadLetter: true },
  ]);
});

test("with `retry: false` a failure is a dead letter at once", async () => {
  const { world, job, attempts } = await startJob({ tags: ["retried"] });
  await ok(ack(world, job, { outcome: "failed", retry: false }));
  await world.advance(MINUTE);
  expect(await attempts()).toMatchObject([{ isDeadLetter: true }]);
});

test.each([1, 20, 600, 7 * 86_400])("a silence of %i s is a network failure, on time", async (seconds) => {
  const { world, job, attempts } = await startJob({ ackTimeoutSeconds: seconds });
  await world.advance(seconds * SECOND + MINUTE);
  const [attempt] = await attempts();
  expect(attempt).toMatchObject({
    responseStatus: null,
    isDeadLetter: true,
    durationMs: seconds * SECOND + 10,
  });
  expect(attempt.errorMessage).toBe(`No acknowledgement or heartbeat came within ${seconds}s`);
  await expectNothingStored(world, () => ack(world, job), 410);
});

test("each heartbeat starts the timeout again, and the last progress stays", async () => {
  const { world, id, job, attempts } = await startJob({ ackTimeoutSeconds: 30 });
  for (const progress of [{ done: 1 }, { done: [2, "two"] }, undefined, undefined]) {
    await world.advance(25 * SECOND);
    expect(await ok(heartbeat(world, job, progress))).toEqual({ cancelled: false });
  }
  expect(await world.trigger(id)).toMatchObject({ status: "running", progress: { done: [2, "two"] } });
  const lastAt = world.now();
  await world.advance(MINUTE);
  expect(Date.parse((await attempts())[0].completedAt)).toBe(lastAt + 30 * SECOND);
});

test("a worker hears of a cancel, and its failure is then the last", async () => {
  const { world, id, job } = await startJob({ tags: ["retried"] });
  await ok(world.api("POST", `/triggers/${id}/cancel`));
  expect(await ok(heartbeat(world, job))).toEqual({ cancelled: true });
  await ok(ack(world, job, { outcome: "failed" }));
  await world.advance(MINUTE);
  expect((await world.trigger(id)).status).toBe("cancelled");
  expect(world.target.arrivals).toHaveLength(1);
});

test("a guessed URL or a bad body changes nothing", async () => {
  const { world, job } = await startJob();
  const path = ackPathOf(job);
  const json = { outcome: "succeeded" };
  const post =
    (to: string, body: object = json) =>
    () =>
      world.withKey(undefined).api("POST", to, { json: body });
  const otherSecret = path.replace(/.$/, (last) => (last === "0" ? "1" : "0"));
  for (const guess of [
    otherSecret,
    path.slice(0, -1),
    path.replace(".1.", ".2."),
    path.replace(".1.", ".0."),
  ]) {
    await expectNothingStored(world, post(guess), 404);
    await expectNothingStored(world, post(`${guess}/heartbeat`, {}), 404);
  }
  await expectNothingStored(world, post(path, { outcome: "done" }), 400, "outcome");
  await expectNothingStored(world, () => heartbeat(world, job, "é".repeat(512)), 400, "progress");
  await ok(heartbeat(world, job, "é".repeat(511)));
});

test("the URL is in no reply or log, though the target repeats it and a call fails", async () => {
  const world = await createWorld();
  const urlIn = ({ headers }) => new Map<string, string>(headers).get("Duecall-Ack-Url");
  const echo = (request) => ({ status: 500, body: urlIn(request), headers: { link: urlIn(request) } });
  world.target.respond(echo, { status: 202 });
  await world.bulk([{ ackTimeoutSeconds: 60 }, { ackTimeoutSeconds: 60 }]);
  await world.advance(SECOND);
  const job = world.target.arrivals[1];
  const url = job.headers["duecall-ack-url"];
  await ok(heartbeat(world, job, { url }));
  world.onCall({ function: "api" }, "deny");
  await expectRefusal(ack(world, job), 503);
  await ok(ack(world, job, { body: url }));
  await world.advance(SECOND);
  const shown = JSON.stringify([await world.triggers(), await world.executions(), world.logs]);
  expect(shown).toContain("/ack/");
  for (const arrival of world.target.arrivals) expect(shown).not.toContain(ackPathOf(arrival).slice(-32));
});

test("a long body is cut like a response's", async () => {
  const { world, job, attempts } = await startJob();
  await ok(ack(world, job, { body: "x".repeat(20_000) }));
  expect(await attempts()).toMatchObject([
    { responseBody: "x".repeat(10_240), responseSize: 20_000, responseTruncated: true },
  ]);
});

test("a job whose executor died may have begun, so it is awaited too", async () => {
  const { world, id, job } = await startJob({}, { latencyMs: 5000 });
  world.kill("executor");
  await world.advance(30 * MINUTE);
  await ok(ack(world, job));
  expect(await world.trigger(id)).toMatchObject({ outcome: "succeeded", attempts: 1 });
});

test("a job does not time out just because the table refused its heartbeats", async () => {
  const { world, id, job } = await startJob({ ackTimeoutSeconds: 20 });
  const outage = world.onCall({ service: "dynamodb" }, "throttle", { times: Infinity });
  await world.advance(40 * SECOND);
  outage.remove();
  await world.advance(10 * SECOND);
  await ok(ack(world, job));
  expect((await world.trigger(id)).outcome).toBe("succeeded");
});

describe("an attempt ends once when its acknowledgement races", () => {
  const RIVALS = {
    "the 202": { answer: { latencyMs: 2000 }, afterMs: 2000 },
    "a 500": { answer: { status: 500, latencyMs: 2000 }, afterMs: 2000 },
    "the timeout": { answer: {}, afterMs: 5010 },
    "a cancel": { answer: {}, afterMs: 2000, call: ["POST", "/cancel"] },
    "an erasure": { answer: {}, afterMs: 2000, call: ["DELETE", ""] },
  };
  test.each(Object.entries(RIVALS))("%s", async (name, { answer, afterMs, call = undefined }) => {
    const statuses = new Set();
    for (const offsetMs of [-40, -12, -7, -3, 0, 3, 7, 12, 40]) {
      const world = await createWorld({ latencyMs: 5 });
      world.target.on("/job", { status: 202, ...answer });
      await world.putPolicy({ tag: "one", maxConcurrent: 1 });
      const item = {
        url: "/job",
        tags: ["one"],
        ackTimeoutSeconds: 5,
        callbackUrl: world.target.url("/told"),
      };
      const [{ triggerId: id }] = await world.bulk([
        item,
        { url: "/next", tags: ["one"], at: "now | add 1s" },
      ]);
      await world.advanceUntil(() => world.target.arrivals.length > 0);
      const [job] = world.target.arrivals;
      const inMs = (delayMs: number) => world.clock.sleep(job.at + afterMs + delayMs - world.now());
      const [{ status }] = await world.run(
        Promise.all([
          inMs(offsetMs).then(() => ack(world, job)),
          call && inMs(0).then(() => world.api(call[0], `/triggers/${id}${call[1]}`)),
        ]),
      );
      statuses.add(status);
      await world.advance(DAY);

      expect([200, 410]).toContain(status);
      expect(world.target.arrivalsAt("/next")).toHaveLength(1);
      expect((await world.tag("one")).inFlight).toBe(0);
      const endings = world.logs
        .map((log) => JSON.stringify(log))
        .filter((line) => line.includes("Attempt finished") && line.includes("/job"));
      if (name === "an erasure") {
        expect(tracesOf(world, [id])).toEqual([]);
        expect(endings).toHaveLength(status === 200 ? 1 : 0);
        continue;
      }
      expect([endings.length, world.target.arrivalsAt("/told").length]).toEqual([1, 1]);
      const outcome = status === 200 ? "succeeded" : "failed";
      expect(await world.trigger(id)).toMatchObject({ outcome, attempts: 1 });
    }
    expect([...statuses].sort()).toEqual(/202|cancel/.test(name) ? [200] : [200, 410]);
  });
});
