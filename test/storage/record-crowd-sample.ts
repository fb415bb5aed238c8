/** As record-sample.ts, for what only large batches leave in the table. */
import { STORAGE_FORMAT } from "../../shared/store/table-schema.ts";
import { createWorld, SECOND } from "../support/world.ts";
import { crowdSampleFile, sentWakeUps, writeSample } from "./sample.ts";

const world = await createWorld({ sweeper: "off" });
for (const tag of ["paused", "crowded"]) await world.putPolicy({ tag, throughput: { "1s": 0 } });
await world.putPolicy({ tag: "customer:*", throughput: { "1d": 5 }, maxConcurrent: 1 });
await world.schedule({ tags: "unlimited" });
await world.schedule({ url: "/marked", tags: "paused,customer:9" });
await world.bulk(Array.from({ length: 4 }, (_, n) => ({ tags: [`customer:${n}`] })));
await world.bulk(
  Array.from({ length: 210 }, (_, n) => ({ url: n === 209 ? "/handed-over" : "/filler", tags: ["crowded"] })),
);
await world.advance(5 * SECOND);
world.onMessage(({ body }) => (body.includes('"handover"') ? [] : undefined));
await world.putPolicy({ tag: "crowded", throughput: { "1s": 1000 } });
await world.advance(SECOND);

writeSample(crowdSampleFile(STORAGE_FORMAT), {
  at: world.clock.now(),
  apiKey: world.apiKey,
  items: world.items().filter(({ doc }) => !doc?.includes("/filler")),
  wakeUps: sentWakeUps(world).filter((body) => body.includes('"handover"')),
});
