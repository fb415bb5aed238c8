/** A deploy in mid-flight: executors of the last release go on beside this one's, on the same table. */
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { scheduleInBulk, untilArrived } from "../limits/competing.ts";
import type { HandlerFactories } from "../support/deployment.ts";
import type { Handler } from "../support/function-host.ts";
import { REAL_HANDLERS } from "../support/real-handlers.ts";
import { createWorld, MINUTE, mostInFlight, mostInWindow, SECOND } from "../support/world.ts";

const RELEASE = "a7dd86e";
const FUNCTIONS = ["schedule", "api", "dispatcher", "executor", "sweeper"];
const root = fileURLToPath(new URL("../..", import.meta.url));
let released: HandlerFactories;

beforeAll(async () => {
  const folder = `${root}.cache/release-${RELEASE}`;
  mkdirSync(folder, { recursive: true });
  const archive = execFileSync("git", ["archive", RELEASE, "functions", "shared", "package.json"], {
    cwd: root,
    maxBuffer: 2 ** 26,
  });
  execFileSync("tar", ["-x", "-C", folder], { input: archive });
  const contents = FUNCTIONS.map(
    (name) => `export { createHandler as ${name} } from "./functions/${name}/handler.ts";`,
  ).join("\n");
  const outfile = `${folder}/handlers.mjs`;
  await build({
    stdin: { contents, resolveDir: folder },
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
  released = await import(outfile);
});

async function worldOnLastRelease() {
  let isDeployed = false;
  const senders = { old: [], new: [] };
  const handlerOf = (name: string) => (services, openSender) => {
    const age = isDeployed ? "new" : "old";
    const noting = () => {
      const sender = openSender();
      const send = (order) => {
        senders[age].push(services.clock.now());
        return sender.send(order);
      };
      return { ...sender, send };
    };
    if (isDeployed) return REAL_HANDLERS[name](services, noting);
    const handler = name === "executor" ? released.executor(services, noting) : released[name](services);
    // An instance that was busy during the deploy gets no further invocation on the old code.
    let successor: Handler;
    return (event, context) => {
      if (!isDeployed) return handler(event, context);
      successor ??= handlerOf(name)(services, openSender);
      return successor(event, context);
    };
  };
  const handlers = {
    ...REAL_HANDLERS,
    ...Object.fromEntries(FUNCTIONS.map((name) => [name, handlerOf(name)])),
  };
  const world = await createWorld({ latencyMs: 6, dispatchBatchSize: 1 }, handlers);
  const deploy = () => {
    isDeployed = true;
  };
  return { world, senders, deploy };
}

test.each([
  ["a cap", { maxConcurrent: 12 }, 1500],
  ["a rate", { throughput: { "1s": 20 } }, 1500],
  ["a rate that the old drainer shared among helpers", { throughput: { "1s": 250 } }, 300],
])("under %s, each request is sent once, within its limits, and recorded", async (_, limits, latencyMs) => {
  const { world, senders, deploy } = await worldOnLastRelease();
  const backlog = latencyMs > SECOND ? 120 : 900;
  world.target.respond(({ url }) => ({ latencyMs: latencyMs + (url.length % 3) * 170 }));
  await world.putPolicy({ tag: "customer:*", maxConcurrent: 30 });
  await world.putPolicy({ tag: "t", throughput: { "1s": 0 } });
  await scheduleInBulk(world, backlog, (n) => ({
    url: `/${n}`,
    tags: n % 3 ? ["t"] : ["t", `customer:${n % 20}`],
  }));
  await world.schedule({ url: "/far", at: "now | add 20m", tags: "t" });
  await world.advance(5 * SECOND);
  await world.putPolicy({ tag: "t", ...limits });
  await world.advance(1700);

  deploy();
  const deployedAt = world.now();
  for (let n = 0; n < 40; n++) {
    await world.schedule({ url: `/new/${n}`, tags: ["t", `customer:${n % 20}`] });
    await world.advance(100);
  }
  await untilArrived(world, backlog + 40, 30 * SECOND);
  await world.advance(25 * MINUTE);

  const { arrivals } = world.target;
  expect(new Set(arrivals.map(({ path }) => path)).size).toBe(backlog + 41);
  expect(arrivals).toHaveLength(backlog + 41);
  expect(mostInFlight(arrivals)).toBeLessThanOrEqual(limits.maxConcurrent ?? Infinity);
  expect(mostInWindow(arrivals, SECOND)).toBeLessThanOrEqual(limits.throughput?.["1s"] ?? Infinity);
  const ends = (await world.triggers()).map(({ outcome, attempts }) => `${outcome} after ${attempts}`);
  expect(ends).toEqual(Array(backlog + 41).fill("succeeded after 1"));
  expect(await world.tag("t")).toMatchObject({ inFlight: 0, waiting: 0 });
  expect(Math.max(...senders.old)).toBeGreaterThan(deployedAt);
  expect(senders.new.length).toBeGreaterThan(0);
  expect(world.logs.filter(({ level }) => level === "error")).toEqual([]);
});
