/**
 * Writes a sample of all that the current storage format holds: `npx tsx test/storage/record-sample.ts`.
 * Run it once for a new format. A released format's sample is never recorded again.
 */
import { STORAGE_FORMAT } from "../../shared/store/table-schema.ts";
import { createWorld, ok, SECOND } from "../support/world.ts";
import { DECLARED, IDEMPOTENT, LARGE_BODY, sampleFile, sentWakeUps, writeSample } from "./sample.ts";

const world = await createWorld({ quota: 100, sweeper: "off" });
world.target.on("/failed", { status: 404 });
world.target.on("/retrying", { status: 500 });
world.target.on("/running", { hang: true });
await world.putPolicy({ tag: "hourly", throughput: { "1h": 40 } });
await world.putPolicy({ tag: "paused:*", throughput: { "1s": 0 } });
await world.putPolicy({ tag: "single", maxConcurrent: 1 });
await world.putPolicy({ tag: "retried", retryStrategy: "fixed", retryInitialDelaySeconds: 30 });
const { secret } = await ok(
  world.api("POST", "/signing-secrets", { json: { urlPrefix: world.target.url("/near") } }),
);

await world.bulk(
  Array.from({ length: 41 }, (_, n) => ({
    url: "/hourly",
    tags: ["hourly"],
    at: world.start + n * SECOND,
    runMissed: true,
  })),
);
await world.schedule({ url: "/failed", tags: "unlimited" });
await world.schedule({ url: "/retrying", tags: "retried" });
await world.schedule({ url: "/running", tags: "single", callbackUrl: "/callback" });
await world.schedule({ url: "/paused", tags: "paused:a,single" });
await world.schedule({ url: "/near", at: "now | add 10m", body: LARGE_BODY, customKey: "near" });
const idempotentReply = await world.schedule(IDEMPOTENT);
await world.declare("scope", DECLARED);
await world.advance(45 * SECOND);

// The triggers that filled the gate's log would only make the sample long.
const triggers = await world.triggers();
const fillers = triggers.filter(({ url, status }) => url.endsWith("/hourly") && status === "completed");
const isKept = (id: string) => !fillers.some((filler) => filler.id === id);
const sample = {
  start: world.start,
  at: world.clock.now(),
  apiKey: world.apiKey,
  secret,
  idempotentReply,
  items: world.items().filter(({ order }) => isKept(order)),
  wakeUps: sentWakeUps(world).filter((body) =>
    JSON.parse(body).wakeUps.some(({ at }) => at > world.clock.now()),
  ),
  triggers: triggers.filter(({ id }) => isKept(id)),
  executions: (await world.executions()).filter(({ triggerId }) => isKept(triggerId)),
};
writeSample(sampleFile(STORAGE_FORMAT), sample);
