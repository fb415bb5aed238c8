/** How late other requests are on the local server while many triggers are shifted, replayed and erased. */

import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { localClientConfig } from "../../lib/local/aws/clients.ts";
import { dataFolderAt } from "../../lib/local/data-folder.ts";
import { createAwsClients } from "../../shared/runtime/aws-clients.ts";
import { createServices } from "../../shared/runtime/services.ts";
import { readDue } from "../../shared/store/due-index.ts";
import { DAY, MINUTE, SECOND } from "../support/world.ts";
import { startDuecall } from "./duecall.ts";
import { withPeakMegabytes } from "./growth.ts";
import { printTable, quantile } from "./report.ts";
import { wholeSecondIn } from "./workloads.ts";

const COUNT = Number(process.env.DUECALL_BENCH_TRIGGERS ?? 100_000);

/** No reply shows when the last of an erasure is gone, so this asks the server's table. */
async function untilCleanedUp(dataDirectory: string) {
  const { endpoint, accessKeyId, tableName } = dataFolderAt(dataDirectory).read("running");
  const aws = createAwsClients(() => localClientConfig(endpoint, accessKeyId));
  const services = createServices({ DUECALL_TABLE: tableName, DUECALL_DEPLOYMENT: "bench" }, { aws });
  for (const endsAt = Date.now() + 30 * MINUTE; Date.now() < endsAt; await sleep(2 * SECOND))
    if ((await readDue(services, { section: "cleanup", entriesPerShard: 1 })).entries.length === 0) return;
  throw new Error("The erasure was not finished in half an hour");
}

export async function besideBulkWork(target) {
  const duecall = await startDuecall();
  const bulk = target.newRun();

  async function byFilter(action: string, fields: object) {
    let cursor: string | undefined;
    do {
      const body = JSON.stringify({ ...fields, cursor });
      cursor = JSON.parse(await duecall.call(`/triggers/${action}`, {}, body)).nextCursor;
    } while (cursor);
  }

  /** Schedules a request for each second until the work is done. */
  async function beside(name: string, work: () => Promise<unknown>) {
    const run = target.newRun();
    const lane = await duecall.openLane(run.name);
    const startedAt = Date.now();
    let seconds: number | undefined;
    const working = withPeakMegabytes(duecall.pid, work()).finally(() => {
      seconds = (Date.now() - startedAt) / SECOND;
    });
    let count = 0;
    for (; seconds === undefined; count++) {
      const at = wholeSecondIn(3 * SECOND);
      await Promise.all([lane.addOne({ at, url: run.urlFor(at) }), sleep(SECOND)]);
    }
    const lateness = (await run.answered(count)).map(({ at, due }) => at - due);
    const { peak } = await working;
    return [name, seconds, count, quantile(lateness, 0.5), quantile(lateness, 1), peak, loadavg()[0]];
  }

  async function add(at: number, tag: string) {
    const item = { url: bulk.urlFor(at), scheduledAt: new Date(at).toISOString(), tags: [tag] };
    for (let added = 0; added < COUNT; added += 1000)
      await duecall.call("/bulk", {}, JSON.stringify({ items: Array(1000).fill(item) }));
  }

  const rows = [];
  try {
    await add(wholeSecondIn(DAY), "ahead");
    rows.push(await beside("Shift", () => byFilter("update", { tag: "ahead", shift: "1h" })));
    rows.push(
      await beside("Erase", async () => {
        await byFilter("erase", { tag: "ahead" });
        await untilCleanedUp(duecall.dataDirectory);
      }),
    );
    // Too late to be sent, so they are skipped.
    await add(wholeSecondIn(-DAY), "skipped");
    rows.push(
      await beside("Replay", async () => {
        await byFilter("replay", { tag: "skipped" });
        await bulk.answered(COUNT, 30 * MINUTE);
      }),
    );
  } finally {
    await duecall.stop();
  }
  printTable(
    `Beside a change of ${COUNT} triggers`,
    ["Change", "Seconds", "Other requests", "Lateness p50, ms", "Worst, ms", "Peak memory, MB", "Load"],
    rows,
  );
}
