import { expect, test } from "vitest";
import { adminKeyOf } from "../../lib/local/admin-key.ts";
import { connectToLocalServer } from "../../lib/local/connection.ts";
import { dataFolderAt } from "../../lib/local/data-folder.ts";
import { all, finished, useLocalServer } from "../client/rig.ts";
import { cliFor, fileWith } from "./run.ts";

const rig = useLocalServer();

test("lists take several statuses, an order, and filters for executions", async () => {
  const project = await rig.newProject();
  const { duecall } = project;
  const cli = cliFor(project);
  const { url } = rig.target;
  const [failing] = await duecall.bulk([
    { url: `${url}/?status=500`, scheduledAt: "now", tags: ["a"] },
    { url, scheduledAt: "now | add 1h", title: "soon" },
    { url, scheduledAt: "now | add 2h", title: "late" },
  ]);
  await finished(duecall, failing.triggerId);

  expect((await cli("triggers", "--status", "pending", "--sort", "due")).stdout).toMatch(/DUE.*soon.*late/s);
  const executions = await cli("executions", "--tag", "a", "--outcome", "failed", "--json");
  expect(executions.json()).toMatchObject([{ triggerId: failing.triggerId, tags: ["a"] }]);
  expect((await cli("overview")).stdout).toMatch(/Dead letters.*soon.*late/s);
  expect(await all(duecall.triggers.list({ status: ["completed", "pending"] }))).toHaveLength(3);
  await expect(duecall.triggers.cancelMany({ status: [] })).rejects.toThrow("at least one status");
});

test("alerts are set by a command or a file, and their secret is never printed", async () => {
  const project = await rig.newProject();
  const cli = cliFor(project);
  const url = `${rig.target.url}/hook?token=hunter2`;
  const set = await cli("alerts", "set", url);
  expect(set.stdout).toMatch(/^Alerts go to http\S+\/hook\?token=\*+\n$/);

  const none = fileWith("alerts: null\n");
  expect((await cli("apply", none, "--dry-run")).stdout).toMatch(/Alerts\n {2}- http\S+=\*+\n/);
  expect((await cli("alerts", "show")).stdout).toBe(set.stdout);
  await cli("apply", none);
  expect(await project.duecall.alerts.get()).toBeNull();
  expect((await cli("apply", fileWith(`alerts:\n  url: ${url}\n`))).stdout).toMatch(
    /\+ http\S+=\*+\nMade 1 /,
  );
  expect(await project.duecall.alerts.get()).not.toBeNull();

  const inDiscord = fileWith(`alerts:\n  url: ${url}\n  format: Discord\n`);
  expect((await cli("apply", inDiscord)).stdout).toMatch(/-> http\S+ as discord\nMade 1 /);
  expect((await cli("apply", inDiscord)).stdout).toContain("Nothing to change");
  expect((await cli("alerts", "test")).stdout).toBe("The test alert was delivered: HTTP 200\n");
  expect((await cli("alerts", "show")).stdout).toMatch(/as discord\nLast delivery: HTTP 200 at /);
});

test("project delete needs --yes and one project, and then its key opens nothing", async () => {
  const cli = (...args: string[]) => cliFor({})("project", ...args, "--data", rig.server.dataDirectory);
  const [{ duecall }] = [await rig.newProject(), await rig.newProject()];
  const { id } = (await duecall.project()).project;
  expect(await cli("delete", "test", "--yes")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(id),
  });
  expect(await cli("delete", id)).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect((await cli("list")).stdout).toContain(id);

  expect(await cli("delete", id, "--yes")).toMatchObject({ code: 0, stdout: `Deleted test (${id})\n` });
  await expect(duecall.project()).rejects.toMatchObject({ tag: "Unauthorized" });
  expect((await cli("delete", id, "--yes")).code).toBe(4);
});

test("a server whose own project was deleted starts with a new one", async () => {
  const services = await connectToLocalServer(rig.server.dataDirectory);
  await cliFor({})("project", "delete", "local", "--yes", "--data", rig.server.dataDirectory);
  const apiKey = await adminKeyOf(dataFolderAt(rig.server.dataDirectory), services);
  expect(apiKey).not.toBe(rig.server.apiKey);
  expect((await cliFor({ url: rig.server.url, apiKey })("triggers")).code).toBe(0);
});
