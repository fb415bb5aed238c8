/** A message of QStash's protocol beside a trigger: its cost in the world, and its lateness on the local server. */
import { costsWith } from "../qstash/costs.ts";
import { BODY, type Contender, type Job } from "./contender.ts";
import { startDuecall } from "./duecall.ts";
import { median, printTable } from "./report.ts";
import { punctuality } from "./workloads.ts";

const KEY_COUNTS = [0, 10, 100_000];

async function costs() {
  const rows = [];
  for (const keys of KEY_COUNTS) {
    for (const [name, cost] of Object.entries(await costsWith(keys)))
      rows.push([keys, name, cost.calls, cost.readUnits, cost.writeUnits]);
  }
  printTable("A message's cost", ["Keys", "One", "AWS calls", "Read units", "Write units"], rows);
}

export async function qstash(target, runs: number) {
  const server = await startDuecall();
  const addOne = ({ url, at }: Job) =>
    server.call(
      `/qstash/v2/publish/${url}`,
      { authorization: `Bearer ${server.apiKey}`, "upstash-not-before": at / 1000 },
      BODY,
    );
  const messages: Contender = {
    ...server,
    openLane: async (name) => ({ ...(await server.openLane(name)), addOne }),
  };
  const results = [[], []];
  try {
    for (let run = 0; run < runs; run++)
      for (const [at, contender] of [server, messages].entries())
        results[at].push(await punctuality(contender, target));
  } finally {
    await server.stop();
  }
  const rows = Object.keys(results[0][0]).map((figure) => [
    figure,
    ...results
      .map((all) => all.map((result) => result[figure]))
      .map((all) => (figure.startsWith("most") ? Math.max(...all) : median(all))),
  ]);
  printTable(`A message's lateness: medians of ${runs} runs`, ["Figure", "Trigger", "Message"], rows);
  await costs();
}
