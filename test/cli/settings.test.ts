import { expect, test } from "vitest";
import { all, finished, useLocalServer } from "../client/rig.ts";
import { SETTING_EXAMPLES } from "../support/setting-examples.ts";
import { cliFor, fileWith } from "./run.ts";

const rig = useLocalServer();

test.each(SETTING_EXAMPLES)(
  "$name is an option of schedule and edit, a column of import and a field of apply",
  async ({ name, field, text, value, shown, unset, scheduledAt }) => {
    const project = await rig.newProject();
    const cli = cliFor(project);
    const { url } = rig.target;
    const withKey = async (customKey) =>
      (await all(project.duecall.triggers.list({ customKey }))).find(({ kind }) => kind !== "instance");
    const flag = field.header.replace("ttr-", "--");
    const option = field.placeholder ? [flag, text] : [flag];

    const { triggerId: id } = (
      await cli("schedule", url, "--at", scheduledAt, "-k", "a", ...option, "--json")
    ).json();
    expect((await withKey("a"))[name]).toEqual(shown);
    expect((await cli("triggers", id)).stdout).toContain(field.label);
    const removal = field.placeholder ? [flag, "none"] : [flag.replace("--", "--no-")];
    expect((await cli("edit", id, ...removal, "--json")).json()[name]).toEqual(unset);

    await cli("import", fileWith(`url,scheduledAt,customKey,${name}\n${url},${scheduledAt},b,"${text}"\n`));
    expect((await withKey("b"))[name]).toEqual(shown);

    const apply = (fields) => {
      const triggers = [{ url, scheduledAt, customKey: "c", ...fields }];
      return cli("apply", fileWith(JSON.stringify({ scope: "s", triggers })));
    };
    await apply({});
    if (name === "ifExists") return expect((await apply({ [name]: value })).stdout).toContain("1 unchanged");
    expect((await apply({ [name]: value })).stdout).toMatch(new RegExp(`${name}.*->`));
    expect((await withKey("c"))[name]).toEqual(shown);
  },
);

test("lengths of time may have units in policy set, and anywhere in a file", async () => {
  const project = await rig.newProject();
  const cli = cliFor(project);
  const set = await cli("policy", "set", "a", "--timeout", "2m", "--json");
  expect(set.json()).toMatchObject({ requestTimeoutSeconds: 120 });
  expect(await cli("policy", "set", "a", "--timeout", "soon")).toMatchObject({ code: 2 });
  const apply = (expiry) =>
    cli(
      "apply",
      fileWith(`scope: s
policies: [{ tag: b, requestTimeoutSeconds: 90s, retryStrategy: list, retryDelaysSeconds: [5s, 2m, 30] }]
triggers:
  - { customKey: c, url: "${rig.target.url}", scheduledAt: 0 9 * * *, expiresAt: now | add ${expiry}, retryDelaysSeconds: [1h, 7] }`),
    );
  await apply("1h");
  expect((await all(project.duecall.policies.list())).find(({ tag }) => tag === "b")).toMatchObject({
    requestTimeoutSeconds: 90,
    retryDelaysSeconds: [5, 120, 30],
  });
  expect(await all(project.duecall.triggers.list({ kind: "recurring" }))).toMatchObject([
    { retryDelaysSeconds: [3600, 7] },
  ]);
  expect((await apply("2h")).stdout).toContain('"now | add 1h" -> "now | add 2h"');
});

test("import reads every time in the order given, and counts the rows that changed nothing", async () => {
  const project = await rig.newProject();
  const cli = cliFor(project);
  const year = new Date().getUTCFullYear() + 1;
  const file = (day) =>
    fileWith(
      `url,scheduledAt,customKey,latestAt,ifExists\n${rig.target.url},${day}/02/${year},a,03/04/${year},keep\n`,
    );
  await cli("import", file("01"), "--date-order", "dmy");
  expect((await cli("import", file("02"), "--date-order", "dmy")).stderr).toContain("1 row changed nothing");
  expect(await all(project.duecall.triggers.list())).toMatchObject([
    { scheduledAt: `${year}-02-01T00:00:00.000Z`, latestAt: `${year}-04-03T00:00:00.000Z` },
  ]);
});

test("a job's progress is shown, and so is the failure that followed its 202", async () => {
  const project = await rig.newProject();
  const options = { scheduledAt: "now", ackTimeoutSeconds: 600 };
  const { triggerId } = await project.duecall.schedule(`${rig.target.url}/job?status=202`, options);
  const ackUrl = (await rig.target.requestTo("/job")).headers["duecall-ack-url"];
  const post = (url, json) =>
    fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(json),
    });
  await post(`${ackUrl}/heartbeat`, { progress: { page: 3 } });
  expect((await cliFor(project)("triggers", triggerId)).stdout).toMatch(/Progress +\{"page":3\}/);
  await post(ackUrl, { outcome: "failed" });
  await finished(project.duecall, triggerId);
  expect((await cliFor(project)("executions", triggerId)).stdout).toMatch(/DEAD [A-Z].*fail/);
});
