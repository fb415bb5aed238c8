import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { FIELD_LIST } from "../../shared/rules/trigger-fields.ts";
import { FUNCTIONS } from "../../shared/topology.ts";
import { cleanUpDevServers, eventually, startDevServer, temporaryFolder } from "../local/dev-server.ts";
import { startTarget } from "../local/target.ts";
import { installFromGit } from "./install.ts";
import { compile, installedDevCommand, ROOT, runIn, runScript, withCdk } from "./tools.ts";

afterEach(cleanUpDevServers);

const USES_CLIENT_TYPES = `
import { Duecall, DuecallError, type Trigger } from "duecall";
const duecall = new Duecall({ url: "", apiKey: "" });
const trigger: Trigger = await duecall.triggers.get("id");
export const attempts: number = trigger.attempts;
await duecall.schedule("", { scheduledAt: new Date(), headers: new Headers(), body: new Uint8Array() });
// @ts-expect-error This passes only if the replies' types resolve, and are not any.
trigger.status === "done";
// @ts-expect-error
await duecall.schedule("", { scheduledAt: "now", overlap: "never" });
// @ts-expect-error
duecall.triggers.list({ kind: "weekly", since: new Date() });
// @ts-expect-error
new DuecallError("Gone", "").tag === "Lost";
`;

const USES_TASK_TYPES = `
import { Duecall } from "duecall";
import { createHandler, createTasks } from "duecall/tasks";
import * as v from "valibot";
const client = new Duecall({ url: "", apiKey: "" });
const task = createTasks({ client, url: "" }).define({
  name: "a",
  input: v.object({ count: v.pipe(v.string(), v.transform(Number)) }),
  run: ({ count }, { attempt }) => count.toFixed(attempt),
});
export const POST: (request: Request) => Promise<Response> = createHandler([task], { secret: "" });
await task.schedule({ count: "1" }, { scheduledAt: new Date(), retryMaxAttempts: 2 });
await client.declare({ scope: "", items: [await task.item({ count: "1" }, { customKey: "a" })] });
// @ts-expect-error
await client.declare({ scope: "", items: [await task.item({ count: "1" })] });
// @ts-expect-error
await task.schedule({ count: 1 });
`;

const SERVES_TASKS_ON_NODE = `${USES_TASK_TYPES}
import { createServer } from "node:http";
import { forNode } from "duecall/tasks";
createServer(forNode(POST));
`;

const statsUnder = (folder: string) =>
  readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)));

describe.each(["tarball", "git"])("installed from the %s", (source) => {
  let folder: string;
  let cdkFolder: string;
  beforeAll(() => {
    folder = source === "git" ? installFromGit(inject("scratch")) : inject("tarball");
    cdkFolder = withCdk(folder);
  });
  const installed = (path) => join(folder, "node_modules/duecall", path);

  test("it takes under 40 MB, since the CDK is left to those who deploy", () => {
    const sizes = statsUnder(join(folder, "node_modules")).map(({ blocks }) => blocks * 512);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(40_000_000);
    expect(existsSync(join(folder, "node_modules/aws-cdk-lib"))).toBe(false);
  });

  test("npx finds the command", async () => {
    const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    expect(await runIn(folder, ["npx", "--no-install", "duecall", "--version"])).toBe(`${version}\n`);
  });

  test("duecall dev sends a request, serves the dashboard, and keeps its data across a restart", async () => {
    const target = await startTarget();
    onTestFinished(target.stop);
    const command = installedDevCommand(folder);
    const server = await startDevServer({ command });
    const { triggerId } = (await server.schedule(`${target.url}/hello`, "now | add 1s")).body;
    const outcomeAt = async ({ call }) => (await call("GET", `/triggers/${triggerId}`)).body.trigger.outcome;
    expect(await eventually(() => outcomeAt(server))).toBe("succeeded");
    expect(target.arrivals).toMatchObject([{ path: "/hello" }]);

    const page = await fetch(`${server.url}/dashboard/`);
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await page.text());
    expect((await fetch(new URL(script, page.url))).headers.get("content-type")).toContain("javascript");

    const create = [command[0], "project", "create", "shop", "--json", "--data", server.dataDirectory];
    expect(JSON.parse(await runIn(folder, create)).apiKey).toMatch(/^ttr_/);

    expect(await server.stop()).toBe(0);
    expect(server.output.stderr).not.toMatch(/warning/i);
    expect(await outcomeAt(await startDevServer({ command, dataDirectory: server.dataDirectory }))).toBe(
      "succeeded",
    );
  });

  test("duecall/testing shares the client's errors, and leaves nothing behind if it is never stopped", async () => {
    const forgetsToStop = `
      import { DuecallError } from "duecall";
      import { startDuecall } from "duecall/testing";
      const { client, url } = await startDuecall();
      const error = await client.triggers.get("none").catch((error) => error);
      console.log(JSON.stringify({ url, isDuecallError: error instanceof DuecallError }));`;
    const TMPDIR = temporaryFolder();
    const node = [process.execPath, "--input-type=module", "--eval", forgetsToStop];
    const { url, isDuecallError } = JSON.parse(await runIn(folder, node, { TMPDIR }));
    expect(isDuecallError).toBe(true);
    await expect(fetch(url)).rejects.toThrow();
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  test("the client imports nothing, and loads from ES modules and CommonJS", async () => {
    expect(readFileSync(installed("dist/client.mjs"), "utf8")).not.toMatch(/^import |\b(import|require)\(/m);
    expect(
      await runScript(folder, "esm.mjs", 'import { Duecall } from "duecall"; console.log(typeof Duecall);'),
    ).toBe("function\n");
    const required = 'console.log(typeof require("duecall").Duecall, typeof require("duecall/cdk").Duecall);';
    expect(await runScript(cdkFolder, "common.cjs", required)).toBe("function function\n");
  });

  test("the client's types resolve with Node's types alone, and with a browser's alone", async () => {
    expect(await compile(folder, "on-node.ts", USES_CLIENT_TYPES)).toBe("");
    expect(await compile(folder, "in-browser.ts", USES_CLIENT_TYPES, ["--lib", "es2023,dom"])).toBe("");
  });

  test("duecall/tasks imports nothing, and types a task's input on Node and in a browser", async () => {
    expect(readFileSync(installed("dist/tasks.mjs"), "utf8")).not.toMatch(/^import |\b(import|require)\(/m);
    const loads = 'console.log(typeof require("duecall/tasks").verifySignature);';
    expect(await runScript(folder, "tasks.cjs", loads)).toBe("function\n");
    expect(await compile(folder, "tasks-on-node.ts", SERVES_TASKS_ON_NODE)).toBe("");
    expect(await compile(folder, "tasks-on-edge.ts", USES_TASK_TYPES, ["--lib", "es2023,dom"])).toBe("");
  });

  test("an editor can show the description of each of a trigger's fields", () => {
    const declarations = readFileSync(installed("dist/types/shared/rules/trigger-fields.d.ts"), "utf8");
    for (const [name, { description }] of FIELD_LIST)
      expect(declarations).toContain(`/** ${description} */\n    ${name}:`);
  });

  test("a CDK app with the construct compiles and synthesizes, with every function's code readable to Lambda", async () => {
    const app = `
      import { App, Stack } from "aws-cdk-lib";
      import { Duecall } from "duecall/cdk";
      const app = new App({ outdir: "cdk.out" });
      new Duecall(new Stack(app, "Shop"), "Jobs", { retentionDays: 7 });
      app.synth();`;
    await compile(cdkFolder, "app.ts", app);
    await runIn(cdkFolder, [process.execPath, "app.js"]);
    const out = join(cdkFolder, "cdk.out");
    const { Outputs } = JSON.parse(readFileSync(join(out, "Shop.template.json"), "utf8"));
    expect(Object.keys(Outputs)).toEqual(expect.arrayContaining(["JobsApiUrl", "JobsTableName"]));
    const bundles = readdirSync(out).filter((name) => existsSync(join(out, name, "index.mjs")));
    expect(bundles).toHaveLength(Object.keys(FUNCTIONS).length);
    expect(bundles.filter((name) => existsSync(join(out, name, "pages/index.html")))).toHaveLength(1);
    const files = bundles.flatMap((name) => statsUnder(join(out, name))).filter((stats) => stats.isFile());
    expect(new Set(files.map(({ mode }) => mode & 0o777))).toEqual(new Set([0o644]));
  });

  test("the libraries that are bundled are not installed, and their licences come along", () => {
    expect(readFileSync(installed("LICENSE"), "utf8")).toContain("Duecall contributors");
    const notices = readFileSync(installed("dist/THIRD-PARTY-NOTICES.txt"), "utf8");
    for (const library of ["@aws-sdk/client-dynamodb", "@middy/core", "fauxqs", "react"]) {
      expect(notices).toMatch(new RegExp(`^${library} \\d`, "m"));
      expect(existsSync(join(folder, "node_modules", library))).toBe(false);
    }
  });
});
