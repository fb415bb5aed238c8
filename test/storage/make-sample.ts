import { CLIENT, putCredential, serveTokens } from "../credentials/rig.ts";
import { qstashClient } from "../qstash/support.ts";
import { heartbeat } from "../support/jobs.ts";
import { createWorld, ok, SECOND } from "../support/world.ts";
import { DECLARED, IDEMPOTENT, LARGE_BODY, sentWakeUps } from "./sample.ts";

const ROLE = { service: "lambda", region: "eu-west-1", roleArn: "arn:aws:iam::111111111111:role/jobs" };

export const QSTASH_KEYS = { current: "sig_current_of_the_sample", next: "sig_next_of_the_sample" };
export const QSTASH_OPTIONS = {
  Delay: "55m",
  "Deduplication-Id": "once",
  "Flow-Control-Key": "k",
  "Flow-Control-Value": "rate=1",
};

/** One of all that this release stores, with work under way. `current-format.test.ts` says what becomes of it. */
export async function makeSample() {
  const world = await createWorld({ quota: 1000, sweeper: "off" });
  const post = (path: string, json: object = {}) => ok(world.api("POST", path, { json }));
  serveTokens(world);
  for (const [path, status] of Object.entries({
    "/failed": 404,
    "/gone": 410,
    "/ordered/0": 500,
    "/job": 202,
  }))
    world.target.on(path, { status });
  world.target.on("/held/0", { status: 429, headers: { "retry-after": "600" } });
  world.target.on("/running", { hang: true });
  world.target.on("/kept", { body: LARGE_BODY.repeat(10) });

  await ok(world.api("PUT", "/alerts", { json: { url: world.target.url("/alerts") } }));
  await putCredential(world, { oauth2: CLIENT });
  await putCredential(world, { path: "/iam", aws: ROLE });
  await putCredential(world, { path: "/keyed", tag: "customer:a", headers: { "X-Key": "stored-key" } });
  const { secret } = await post("/signing-secrets", { tag: "customer:a" });
  await world.putPolicy({ tag: "held", on429: "hold" });
  await world.putPolicy({ tag: "gone", on410: "disable" });
  await world.putPolicy({ tag: "key:*", ordered: true });
  await world.putPolicy({ tag: "fair", maxConcurrent: 1, fairBy: "customer:*" });
  await world.putPolicy({ tag: "single", maxConcurrent: 1 });
  await world.putPolicy({ tag: "hourly:*", throughput: { "1h": 100 } });
  await post("/pauses", { tag: "fair", until: "now | add 25m" });
  const portalKey = (await post("/portal-keys", { tag: "customer:a", expiresInSeconds: 86_400 })).apiKey;

  const weighing = (weight: number) => ({ tags: ["hourly:a", "hourly:b"], weights: { "hourly:a": weight } });
  await world.bulk([
    { url: "/failed" },
    { url: "/kept", keepResponse: true },
    { url: "/gone", tags: ["gone"] },
    { url: "/gone", tags: ["gone"], at: "now | add 3s" },
    ...["/api", "/iam"].flatMap((path) => [
      { url: `${path}/now` },
      { url: `${path}/later`, at: "now | add 15m" },
    ]),
    { url: "/keyed", at: "now | add 20m", tags: ["customer:a"], body: LARGE_BODY, customKey: "keyed" },
    ...[0, 1].map((n) => ({ url: `/held/${n}`, tags: ["held"], at: `now | add ${2 * n}s` })),
    ...[0, 1].map((n) => ({ url: `/ordered/${n}`, tags: ["key:1"], retryDelaysSeconds: [300] })),
    ...[60, 50].map((weight, n) => ({
      url: `/weighted/${weight}`,
      ...weighing(weight),
      at: `now | add ${n}s`,
    })),
    ...["b", "b", "c"].map((name) => ({ url: `/fair/${name}`, tags: ["fair", `customer:${name}`] })),
    { url: "/running", callbackUrl: "/callback" },
    { url: "/job", tags: ["single"], ackTimeoutSeconds: 1800 },
    { url: "/behind-job", tags: ["single"], at: "now | add 2s", prioritySeconds: 60 },
    { url: "/in-hours", hours: "12:35-13:00" },
    { url: "/rate", at: "rate(1 hour)", startsAt: "now | add 40m", maxRuns: 1 },
    { url: "/rule", at: "rrule(FREQ=DAILY;BYHOUR=12;BYMINUTE=45;BYSECOND=0)" },
  ]);
  const q = qstashClient(world);
  await ok(world.api("PUT", "/qstash-keys", { json: QSTASH_KEYS }));
  await ok(
    q.call("POST", "/topics/all/endpoints", { json: { endpoints: [{ url: world.target.url("/message") }] } }),
  );
  await ok(q.post("/enqueue/q", "all", QSTASH_OPTIONS));
  await ok(q.post("/schedules", "/qstash-cron", { Cron: "50 12 * * *", Delay: "1m", "Schedule-Id": "s" }));
  const idempotentReply = await world.schedule(IDEMPOTENT);
  await world.declare("scope", DECLARED);
  const erased = (await world.schedule({ url: "/jane-doe", at: "now | add 50m", body: LARGE_BODY }))
    .triggerId;
  await world.advance(10 * SECOND);
  await ok(heartbeat(world, world.target.arrivalsAt("/job")[0], { done: 1 }));
  await ok(world.api("DELETE", `/triggers/${erased}`));
  await world.advance(SECOND);

  return {
    start: world.start,
    at: world.clock.now(),
    ...{ apiKey: world.apiKey, portalKey, secret, idempotentReply, erased },
    items: world.items(),
    wakeUps: sentWakeUps(world).filter((body) =>
      JSON.parse(body).wakeUps.some(({ at }) => at > world.clock.now()),
    ),
    triggers: await world.triggers(),
    executions: await world.executions(),
    auditEntries: (await ok(world.api("GET", "/audit"))).entries,
  };
}
