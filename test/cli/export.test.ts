import { createServer } from "node:http";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished, test } from "vitest";
import { csvLines } from "../../lib/cli/output/csv.ts";
import { Duecall } from "../../lib/client/index.ts";
import { listenOnLoopback } from "../../lib/local/loopback.ts";
import { all, finished, useLocalServer } from "../client/rig.ts";
import { startDevServer } from "../local/dev-server.ts";
import { cliFor } from "./run.ts";

const rig = useLocalServer();
const rowsIn = ({ stdout }) => parse(stdout, { columns: true });

test("--csv has every match and every field, and people's text comes back as it was", async () => {
  const project = await rig.newProject();
  const { duecall } = project;
  const cli = cliFor(project);
  const title = 'Zoë said "hi",\ntwice';
  const options = { scheduledAt: "now", title, customKey: "=1+1", tags: ["a", "b"] };
  const { triggerId } = await duecall.schedule(rig.target.url, options);
  await duecall.bulk(
    Array.from({ length: 250 }, () => ({ url: rig.target.url, scheduledAt: "now | add 1d" })),
  );
  const trigger = await finished(duecall, triggerId);

  const exported = await cli("triggers", "--csv");
  expect(exported.stderr).toBe("Exported 251 triggers.\n");
  const rows = rowsIn(exported);
  expect(new Set(rows.map(({ id }) => id)).size).toBe(251);
  expect(Object.keys(rows[0]).sort()).toEqual(Object.keys(trigger).sort());
  expect(rows.at(-1)).toMatchObject({ id: triggerId, title, customKey: "'=1+1", tags: "a,b", cron: "" });

  const [execution] = await all(duecall.executions.list());
  const [row, ...others] = rowsIn(await cli("executions", "--csv"));
  expect(others).toEqual([]);
  expect(row).toMatchObject({ title, customKey: "'=1+1", responseStatus: "200", responseBody: "ok" });
  expect(JSON.parse(row.responseHeaders)).toEqual(execution.responseHeaders);

  const cut = await cli("triggers", "--csv", "--limit", "200");
  expect([rowsIn(cut).length, cut.stderr]).toEqual([200, expect.stringContaining("Only the first 200")]);
  expect((await cli("executions", "--csv", "--tag", "none")).stdout).toMatch(/^id,triggerId,[\w,]+\n$/);
  for (const wrong of [["--json"], ["--since", "May"], [triggerId]])
    expect(await cli("triggers", "--csv", ...wrong)).toMatchObject({ code: 2, stdout: "" });
});

test("a cell that begins like a formula stays text, and none moves the cursor", () => {
  const formulas = ["=A1", "+1", "-1", "@SUM(A1)", "\t=A1", "\r\n=A1", "＝A1"];
  expect(parse(csvLines([formulas]))).toEqual([formulas.map((formula) => `'${formula}`)]);
  expect(csvLines([["a;=A1", "\x1b[2J\r", 0, false, null]])).toBe('"a;=A1",\\u001b[2J\\r,0,false,\n');
});

test("a month's export has its last day, and says when its first are past retention", async () => {
  const server = await startDevServer({ args: ["--test-clock-start", "2030-05-01T00:00Z"] });
  const cli = cliFor(server);
  const advanceTo = (to) => server.call("POST", "/local/clock", { json: { to } });
  const items = ["01T06", "01T18", "15T06", "31T06"].map((time) => ({
    url: rig.target.url,
    scheduledAt: `2030-05-${time}:00Z`,
  }));
  await new Duecall(server).bulk(items);
  await advanceTo("2030-05-31T05:00Z");
  expect((await cli("executions", "--csv")).stderr).toContain("past retention");
  await advanceTo("2030-06-01T12:00Z");

  for (const noun of ["executions", "triggers"]) {
    const may = await cli(noun, "--since", "2030-05-01", "--until", "2030-05-31", "--csv");
    expect(rowsIn(may).map(({ scheduledAt }) => scheduledAt.slice(8, 10))).toEqual(["31", "15"]);
    expect(may.stderr).toContain(`past retention: ${noun} that ended before 2030-05-02T12:00`);
    expect((await cli(noun, "--since", "2030-05-03", "--json")).stderr).toBe("");
  }
  expect((await cli("triggers", "--status", "pending")).stderr).not.toContain("retention");
});

test("an export that is longer than its memory streams through", async () => {
  const PAGES = 100;
  const executions = Array(200).fill({ id: "a", responseBody: "x".repeat(5000) });
  const api = await listenOnLoopback(
    createServer((request, response) => {
      const page = Number(new URL(request.url, "http://api").searchParams.get("cursor")) + 1;
      response.end(JSON.stringify({ executions, nextCursor: page < PAGES ? String(page) : null }));
    }),
  );
  onTestFinished(api.stop);
  const cli = cliFor({ url: api.url, apiKey: "ttr_a" }, { NODE_OPTIONS: "--max-old-space-size=48" });
  const { code, stdout, stderr } = await cli("executions", "--csv");
  expect([code, stderr]).toEqual([0, expect.stringContaining("Exported 20,000 executions.")]);
  expect(stdout.length).toBeGreaterThan(100_000_000);
});
