import { describe, expect, test } from "vitest";
import { Duecall } from "../../lib/client/index.ts";
import { all, finished, useLocalServer } from "../client/rig.ts";
import { temporaryFolder } from "../local/dev-server.ts";
import { cliFor } from "./run.ts";

const rig = useLocalServer();
const LATER = "now | add 1h";

async function setUp(quota?) {
  const project = await rig.newProject(quota);
  return { ...project, cli: cliFor(project) };
}

describe("schedule", () => {
  test("sends the headers and bytes that it was given", async () => {
    const { cli } = await setUp();
    const body = Buffer.from([0, 255, 13, 10]);
    const run = cli(
      "schedule",
      `${rig.target.url}/bytes`,
      "--at",
      "now",
      "-H",
      "X-Name: Zoë",
      "--data-file",
      "-",
    );
    run.child.stdin.end(body);
    expect(await run).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Scheduled \S+ for 20/) });
    const request = await rig.target.requestTo("/bytes");
    expect(request).toMatchObject({ method: "POST", body });
    expect(Buffer.from(request.headers["x-name"], "latin1").toString()).toBe("Zoë");
    expect(request.headers["user-agent"]).toMatch(/^Duecall\//);
  });

  test("says that a past time will not be sent, beside clean JSON", async () => {
    const { cli } = await setUp();
    const result = await cli("schedule", rig.target.url, "--at", "2020-01-01", "--json");
    expect([result.code, result.json().status]).toEqual([5, "skipped"]);
    expect(result.stderr).toContain("is past, so nothing will be sent");
  });
});

describe("reading", () => {
  test("hostile titles and responses stay text, and JSON keeps them exact", async () => {
    const { cli, duecall } = await setUp();
    const title = "a\u009b2J\u202eb";
    const url = `${rig.target.url}/hostile?status=500&hex=${Buffer.from("\x1b]0;owned\x07\rboom").toString("hex")}`;
    const { triggerId } = await duecall.schedule(url, { scheduledAt: "now", title });
    await finished(duecall, triggerId);
    const [list, page, json, dead] = await Promise.all([
      cli("triggers"),
      cli("triggers", triggerId),
      cli("triggers", "--json"),
      cli("executions", "--dead-letters"),
    ]);
    expect(list.stdout).toMatch(/^ID +STATUS.*\n\S+ +completed \(failed\) .* a\\u009b2J\\u202eb /);
    expect(page.stdout).toContain("\\u001b]0;owned\\u0007\\rboom");
    expect(dead.stdout).toContain("DEAD 500");
    expect(json.json()).toMatchObject([{ title }]);
    for (const { stdout } of [list, page, json]) expect(stdout).toMatch(/^[ -~\n…]*$/);
  });

  test("a list that is cut short says so", async () => {
    const { cli, duecall } = await setUp();
    await duecall.bulk(Array(3).fill({ url: rig.target.url, scheduledAt: LATER }));
    const [two, three] = await Promise.all(["2", "3"].map((limit) => cli("triggers", "-n", limit, "--json")));
    expect([two.json().length, two.stderr]).toEqual([2, expect.stringContaining("--all")]);
    expect([three.json().length, three.stderr]).toEqual([3, ""]);
  });
});

describe("changing", () => {
  test("cancel takes a key or filters, and a dry run only counts", async () => {
    const { cli, duecall } = await setUp();
    const item = { url: rig.target.url, scheduledAt: LATER };
    await duecall.bulk([
      { ...item, customKey: "clé" },
      { ...item, tags: ["a"] },
      { ...item, tags: ["a"] },
      item,
    ]);
    expect((await cli("cancel", "--tag", "a", "--dry-run")).stdout).toBe("Would cancel 2 triggers\n");
    expect((await cli("cancel", "--tag", "a")).stdout).toBe("Cancelled 2 triggers\n");
    expect((await cli("cancel", "--key", "clé")).code).toBe(0);
    expect(await all(duecall.triggers.list({ status: "registered" }))).toMatchObject([
      { tags: [], customKey: null },
    ]);
  });

  test("replay sends a skipped trigger", async () => {
    const { cli, duecall } = await setUp();
    const { triggerId } = await duecall.schedule(rig.target.url, { scheduledAt: "2020-01-01" });
    expect((await cli("replay", triggerId)).code).toBe(0);
    expect((await finished(duecall, triggerId)).outcome).toBe("succeeded");
  });

  test("policy set changes only the settings that it names", async () => {
    const { cli, duecall } = await setUp();
    await cli("policy", "set", "emails", "--throughput", "5/s, 1000/1H", "--max-concurrent", "2", "--jitter");
    const changed = await cli(
      "policy",
      "set",
      "emails",
      "--max-concurrent",
      "none",
      "--timeout",
      "30",
      "--json",
    );
    expect(changed.json()).toMatchObject({
      throughput: { "1s": 5, "1h": 1000 },
      maxConcurrent: null,
      requestTimeoutSeconds: 30,
      retryJitter: true,
    });
    expect((await cli("policy", "list")).stdout).toMatch(/^emails +5\/1s 1000\/1h +- +30s/m);
    await cli("policy", "delete", "emails");
    expect(await all(duecall.policies.list())).toEqual([]);
  });

  test("a key is a standard key unless --admin is given", async () => {
    const { cli, url } = await setUp();
    const { apiKey } = (await cli("key", "create", "app", "--json")).json();
    expect((await new Duecall({ url, apiKey }).project()).key).toMatchObject({
      name: "app",
      role: "standard",
    });
  });
});

describe("exit codes", () => {
  test.each([
    [2, ["cancel"], /at least one filter/],
    [2, ["cancel", "--tag", "a", "--tag", "b"], /only once/],
    [2, ["triggers", "--status", "done"], /status must be one of/],
    [2, ["triggers", "--url", ""], /Set DUECALL_URL/],
    [3, ["triggers", "--api-key", "ttr_wrong"], /key/],
    [4, ["policy", "delete", "nothing"], /has no policy/],
  ])("%i for %j", async (code, args, message) => {
    const { cli } = await setUp();
    expect(await cli(...args)).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(message) });
  });

  test("5 for a trigger in the wrong state, and 6 when the quota is used up", async () => {
    const { cli, duecall } = await setUp(1);
    const { triggerId } = await duecall.schedule(rig.target.url, { scheduledAt: LATER });
    expect((await cli("replay", triggerId)).code).toBe(5);
    expect((await cli("schedule", rig.target.url, "--at", LATER)).code).toBe(6);
  });

  test("7 when something else answers at the URL", async () => {
    const result = await cliFor({ url: rig.target.url, apiKey: "ttr_any" })("triggers");
    expect(result).toMatchObject({ code: 7, stderr: expect.stringContaining("not as Duecall would") });
  });
});

describe("project create --data", () => {
  test("makes a project whose key works at once", async () => {
    const args = ["project", "create", "shop", "--quota", "5", "--json", "--data", rig.server.dataDirectory];
    const { projectId, apiKey, ...rest } = (await cliFor({})(...args)).json();
    expect(rest).toEqual({});
    expect(await new Duecall({ url: rig.server.url, apiKey }).project()).toMatchObject({
      project: { id: projectId, name: "shop", monthQuota: 5 },
      key: { role: "admin" },
    });
  });

  test("says so when no server runs there", async () => {
    const result = await cliFor({})("project", "create", "shop", "--data", temporaryFolder());
    expect(result).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("No Duecall server is running"),
    });
  });
});

test("a trigger's details hide the token in its path, and say that its response was truncated", async () => {
  const { cli, duecall } = await setUp();
  const url = `${rig.target.url}/a1b2c3d4e5f6g7h8i9j0WXYZ`;
  const { triggerId } = await duecall.schedule(`${url}?bytes=10241`, { scheduledAt: "now" });
  await finished(duecall, triggerId);
  const { stdout } = await cli("triggers", triggerId);
  expect(stdout).toContain(`${rig.target.url}/***WXYZ?bytes=***`);
  expect(stdout).toContain("Last response (truncated)");
});
