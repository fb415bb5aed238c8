import { execFileSync } from "node:child_process";
import { createWorld, DAY, SECOND } from "../support/world.ts";
import { startDuecall } from "./duecall.ts";
import { printTable } from "./report.ts";
import { backlog, punctuality, wholeSecondIn } from "./workloads.ts";

const PENDING = [0, 10_000, 100_000];
const BURST = 50_000;

async function sweeperCalls() {
  const world = await createWorld({ strict: false, sweeper: "off" });
  const counts = [];
  let added = 0;
  for (const pending of PENDING) {
    for (; added < pending; added += 1000)
      await world.bulk(Array(1000).fill({ at: world.start + DAY + added * SECOND }));
    world.calls.length = 0;
    await world.sweep();
    counts.push(world.usage({ function: "sweeper" }).calls);
  }
  return counts;
}

export async function withPeakMegabytes<T>(pid: number, work: Promise<T>) {
  let peak = 0;
  const sampling = setInterval(() => {
    peak = Math.max(
      peak,
      Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024,
    );
  }, 500);
  return { result: await work.finally(() => clearInterval(sampling)), peak };
}

export async function growth(target) {
  const duecall = await startDuecall();
  const rows = [];
  try {
    await backlog(duecall, target, 1000);
    const run = target.newRun();
    const lane = await duecall.openLane(run.name);
    const tomorrow = wholeSecondIn(DAY);
    for (const [step, pending] of PENDING.entries()) {
      const times = Array.from(
        { length: pending - (PENDING[step - 1] ?? 0) },
        (_, n) => tomorrow + n * SECOND,
      );
      await lane.addMany(times.map((at) => ({ at, url: run.urlFor(at) })));
      const figures = await punctuality(duecall, target);
      rows.push([
        pending,
        figures["lateness p50, ms"],
        figures["lateness p99, ms"],
        figures["time to add one, p50, ms"],
      ]);
    }
    const { result, peak } = await withPeakMegabytes(duecall.pid, backlog(duecall, target, BURST));
    printTable(
      "A burst on the local server",
      ["Triggers", "Seconds", "Peak memory, MB"],
      [[BURST, result.seconds("at"), peak]],
    );
  } finally {
    await duecall.stop();
  }
  const calls = await sweeperCalls();
  const columns = [
    "Pending triggers",
    "Lateness p50, ms",
    "Lateness p99, ms",
    "`/schedule` p50, ms",
    "Calls per sweep",
  ];
  printTable(
    "Growth",
    columns,
    rows.map((row, step) => [...row, calls[step]]),
  );
}
