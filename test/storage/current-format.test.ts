import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { STORAGE_FORMAT } from "../../shared/migrations/steps/apply-steps.ts";
import { claimsOf, qstashClient } from "../qstash/support.ts";
import { tracesOf } from "../support/table-traces.ts";
import { MINUTE, ok } from "../support/world.ts";
import { expectCredentialsSent } from "./expectations.ts";
import { makeSample, QSTASH_KEYS, QSTASH_OPTIONS } from "./make-sample.ts";
import { DECLARED, IDEMPOTENT, LARGE_BODY, openRecorded, openSample } from "./sample.ts";

async function expectToGoOn({ sample, world, project }: Awaited<ReturnType<typeof openSample>>) {
  expect(await project.triggers()).toMatchObject(sample.triggers);
  expect(await project.executions()).toMatchObject(sample.executions);
  expect((await ok(project.api("GET", "/audit"))).entries).toMatchObject(sample.auditEntries);
  expect(await project.schedule(IDEMPOTENT)).toEqual(sample.idempotentReply);
  expect((await project.declare("scope", DECLARED)).unchanged).toEqual(["hourly-report"]);
  expect(await world.withKey(sample.portalKey).triggers()).toMatchObject([{ tags: ["customer:a"] }]);
  const kept = sample.executions.find(({ url }) => url.endsWith("/kept"));
  expect((await ok(project.api("GET", `/executions/${kept.id}/response`))).response.body).toBe(
    LARGE_BODY.repeat(10),
  );
  const q = qstashClient(project);
  expect((await q.post("/enqueue/q", "all", QSTASH_OPTIONS)).status).toBe(202);
  expect(await q.get("/schedules")).toMatchObject([{ scheduleId: "s", delay: 60 }]);

  await world.advanceTo(sample.start + 91 * MINUTE);
  const requests = world.target.arrivals.filter(({ path }) => !["/alerts", "/callback"].includes(path));
  expect(
    requests.map(({ path, at }) => `${path} ${Math.floor((at - sample.start) / MINUTE)}`).sort(),
  ).toEqual([
    ...["/api/later 15", "/behind-job 30", "/cron 60", "/fair/b 25", "/fair/b 25", "/fair/c 25", "/far 90"],
    ...[
      "/held/0 10",
      "/held/1 10",
      "/iam/later 15",
      "/in-hours 35",
      "/keyed 20",
      "/message 55",
      "/ordered/0 5",
      "/ordered/1 5",
    ],
    ...["/qstash-cron 51", "/rate 40", "/rule 45", "/weighted/50 60"],
  ]);
  expectCredentialsSent(world, sample.secret);
  const [message] = world.target.arrivalsAt("/message");
  expect(claimsOf(message.headers["upstash-signature"], QSTASH_KEYS.current)).toBeDefined();
  expect(world.target.arrivalsAt("/keyed")[0].text).toBe(LARGE_BODY);
  expect(world.calls.filter(({ service }) => service === "sts")).toEqual([]);
  expect(world.target.arrivalsAt("/callback")).toHaveLength(1);
  expect(JSON.parse(world.target.arrivalsAt("/alerts")[0].text)).toMatchObject({ deadLetters: 2 });
  expect(tracesOf(world, ["jane-doe", sample.erased])).toEqual([]);
}

test("all that this release writes has its format, and goes on in another deployment", async () => {
  const sample = JSON.parse(JSON.stringify(await makeSample()));
  const written = [...sample.items, ...sample.wakeUps.map((body: string) => JSON.parse(body))];
  expect([...new Set(written.map(({ format }) => format))]).toEqual([STORAGE_FORMAT]);
  await expectToGoOn(await openRecorded(sample));
});

// Those of format 1 were made in another way, and have tests of their own.
for (const name of readdirSync(new URL(".", import.meta.url)).filter((file) =>
  /^format-(?!1\b)\d+\.json$/.test(file),
))
  test(`so does ${name}`, async () => expectToGoOn(await openSample(new URL(name, import.meta.url))));
