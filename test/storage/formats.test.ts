import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { STORAGE_FORMAT } from "../../shared/migrations/steps/apply-steps.ts";
import { putItems } from "../../shared/store/batches.ts";
import { createWorld, HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { expectCredentialsSent } from "./expectations.ts";
import {
  additionsSampleFile,
  crowdSampleFile,
  DECLARED,
  IDEMPOTENT,
  LARGE_BODY,
  openSample,
  sampleFile,
} from "./sample.ts";

test("items and wake-ups of format 1 open whole, and their triggers go on", async () => {
  const { sample, world, project } = await openSample(sampleFile(1));
  expect(await project.triggers()).toMatchObject(sample.triggers);
  expect(await project.executions()).toMatchObject(sample.executions);
  expect(await project.schedule(IDEMPOTENT)).toEqual(sample.idempotentReply);
  expect((await project.declare("scope", DECLARED)).unchanged).toEqual(["hourly-report"]);
  expect(await project.tag("hourly")).toMatchObject({ waiting: 1, windows: [{ used: 40 }] });

  await project.putPolicy({ tag: "paused:*", maxConcurrent: 1 });
  await world.advanceTo(sample.start + 100 * MINUTE);
  const timesOf = (path: string) =>
    world.target.arrivalsAt(path).map(({ at }) => Math.floor((at - sample.start) / SECOND) * SECOND);
  expect(["/near", "/far", "/cron", "/hourly", "/retrying"].map(timesOf)).toEqual([
    [10 * MINUTE],
    [90 * MINUTE],
    [HOUR],
    [HOUR],
    [MINUTE],
  ]);
  expect(["/paused", "/callback", "/running", "/failed"].map((path) => timesOf(path).length)).toEqual([
    1, 1, 0, 0,
  ]);

  const [{ text, headers }] = world.target.arrivalsAt("/near");
  const signedAt = new Date(Number(headers["webhook-timestamp"]) * SECOND);
  expect(text).toBe(LARGE_BODY);
  expect(headers["webhook-signature"]).toBe(
    new Webhook(sample.secret).sign(headers["webhook-id"], signedAt, text),
  );
});

test("so do the receipts, handovers and markers of format 1", async () => {
  const { world, project } = await openSample(crowdSampleFile(1));
  expect(world.target.arrivals.map(({ path }) => path)).toEqual(["/handed-over"]);
  expect(await project.tag("customer:3")).toMatchObject({ inFlight: 0, windows: [{ used: 1 }] });

  await project.putPolicy({ tag: "paused", maxConcurrent: 1 });
  await project.putPolicy({ tag: "unlimited", throughput: { "1d": 1 } });
  await world.advance(MINUTE);
  await project.schedule({ url: "/one-too-many", tags: "unlimited" });
  await world.advance(MINUTE);
  expect(world.target.arrivals.map(({ path }) => path)).toEqual(["/handed-over", "/marked"]);
});

test("so do the flow control, credentials and alerts of format 1", async () => {
  const { sample, world, project } = await openSample(additionsSampleFile(1));
  expect(await project.triggers()).toMatchObject(sample.triggers);
  expect(await project.executions()).toMatchObject(sample.executions);
  expect(await project.tag("tokens")).toMatchObject({ waiting: 1, windows: [{ used: 60 }] });
  expect(await project.tag("held")).toMatchObject({ hold: { reason: "429" } });

  await world.advanceTo(sample.start + 70 * MINUTE);
  await ok(project.api("DELETE", `/pauses/${sample.pause.id}`));
  await world.advance(MINUTE);
  const requests = world.target.arrivals.filter(({ path }) => path !== "/alerts");
  expect(requests.map(({ path, at }) => `${path} ${Math.floor((at - sample.start) / MINUTE)}`)).toEqual([
    "/ordered/0 5",
    "/ordered/1 5",
    "/behind 5",
    "/held 10",
    "/api/later 15",
    "/keyed 20",
    "/weighted/50 60",
    "/fair/b 70",
    "/fair/c 70",
    "/fair/b 70",
  ]);
  expectCredentialsSent(world, sample.secret);
  expect(JSON.parse(world.target.arrivalsAt("/alerts")[0].text)).toMatchObject({ deadLetters: 1 });
});

test("starts count in a project that has no record of which tags were used without limits", async () => {
  const { world, project } = await openSample(sampleFile(1));
  await project.putPolicy({ tag: "unlimited", throughput: { "1d": 1 } });
  await world.advance(MINUTE);
  const { triggerId } = await project.schedule({ tags: "unlimited" });
  await world.advance(MINUTE);
  expect(await project.trigger(triggerId)).toMatchObject({ status: "queued", blockedBy: "unlimited" });
});

test("a policy that was stored without on429 retries a 429", async () => {
  const { world, project } = await openSample(sampleFile(1));
  expect((await project.tag("retried")).policy).toMatchObject({ on429: "retry" });
  world.target.on("/busy", { status: 429 }, {});
  await project.schedule({ url: "/busy", tags: "retried" });
  await world.advance(MINUTE);
  expect(world.target.arrivalsAt("/busy")).toHaveLength(2);
});

test("an item of a later format is refused, not misread", async () => {
  const world = await createWorld();
  const { triggerId } = await world.schedule({ at: "now | add 1h" });
  const item = world.items().find(({ pk }) => pk.endsWith(triggerId));
  await world.run(putItems(world.services, [{ ...item, format: STORAGE_FORMAT + 1 }]));
  expect((await world.api("GET", `/triggers/${triggerId}`)).status).toBe(503);
  expect(world.logs.at(-1).error).toContain(`storage format ${STORAGE_FORMAT + 1}`);
});
