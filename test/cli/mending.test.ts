import { expect, test } from "vitest";
import { Duecall } from "../../lib/client/index.ts";
import { finished, useLocalServer } from "../client/rig.ts";
import { cliFor } from "./run.ts";

const rig = useLocalServer();
const YEAR = new Date().getUTCFullYear() + 2;
const LATER = `${YEAR}-01-01T09:00:00.000Z`;

async function setUp() {
  const project = await rig.newProject();
  return { ...project, cli: cliFor(project) };
}

test("edit changes what it names, of one trigger or by filters", async () => {
  const { cli, duecall } = await setUp();
  const options = {
    scheduledAt: LATER,
    tags: ["a"],
    title: "Title",
    headers: { A: "1", B: "2" },
    body: "kept",
  };
  const { triggerId: id } = await duecall.schedule(rig.target.url, options);
  const edited = await cli("edit", id, "-H", "C: 3", "--remove-header", "a", "--title", "none", "--json");
  expect(edited.json()).toMatchObject({ title: null, headerNames: ["b", "c"], bodySize: 4 });
  expect((await cli("edit", "--tag", "a", "--shift", "-1h")).stdout).toContain("Edited 1 trigger");
  expect((await duecall.triggers.get(id)).scheduledAt).toBe(`${YEAR}-01-01T08:00:00.000Z`);
  expect((await cli("edit", "--tag", "a", "--at", "now")).code).toBe(2);
});

test("a cron is paused, run, resumed and erased", async () => {
  const { cli, duecall } = await setUp();
  const { triggerId: id } = await duecall.schedule(rig.target.url, {
    scheduledAt: "cron(0 9 1 1 *)",
    overlap: "skip",
    tags: ["a"],
  });
  expect((await cli("cron", "pause", id, "--until", LATER)).stdout).toContain(
    `until ${YEAR}-01-01T09:00:00Z`,
  );
  expect((await finished(duecall, (await cli("run", id, "--json")).json().id)).outcome).toBe("succeeded");
  expect((await cli("cron", "resume", id, "--json")).json()).toMatchObject({
    status: "active",
    overlap: "skip",
  });
  expect((await cli("erase", "--tag", "a")).code).toBe(2);
  expect((await cli("erase", "--tag", "a", "--dry-run")).stdout).toContain(
    "Would erase 4 triggers (recurring: 1, instance: 3)",
  );
  expect((await cli("erase", "--tag", "a", "--yes")).code).toBe(0);
  await expect(duecall.triggers.get(id)).rejects.toMatchObject({ tag: "NotFound" });
});

test("run and cron find the trigger that holds a custom key, not one that held it before", async () => {
  const { cli, duecall } = await setUp();
  const cron = { scheduledAt: "cron(0 9 1 1 *)", customKey: "digest" };
  await duecall.schedule(rig.target.url, cron);
  await duecall.cancel({ customKey: "digest" });
  expect((await cli("run", "--key", "digest")).code).toBe(4);

  const { triggerId: id } = await duecall.schedule(rig.target.url, cron);
  const byKey = async (...command: string[]) => (await cli(...command, "--key", "digest", "--json")).json();
  expect(await byKey("cron", "pause")).toMatchObject({ id, status: "paused" });
  expect(await byKey("run")).toMatchObject({ recurringId: id });
  expect(await byKey("cron", "resume")).toMatchObject({ id, status: "active" });
  for (const naming of [[], ["--key", " "], [id, "--key", "digest"]])
    expect((await cli("run", ...naming)).code).toBe(2);
});

test("the client repeats a shift whose reply was lost, and it happens once", async () => {
  const { duecall, apiKey } = await setUp();
  const { triggerId } = await duecall.schedule(rig.target.url, { scheduledAt: LATER, tags: ["a"] });
  let calls = 0;
  const losingFirstReply: typeof fetch = async (url, init) => {
    const response = await fetch(url, init);
    if (calls++ === 0) throw new Error("The reply was lost");
    return response;
  };
  const { triggers } = new Duecall({ url: duecall.url, apiKey, fetch: losingFirstReply });
  expect([await triggers.updateMany({ tag: "a" }, { shift: "1h" }), calls]).toEqual([1, 2]);
  expect((await duecall.triggers.get(triggerId)).scheduledAt).toBe(`${YEAR}-01-01T10:00:00.000Z`);
});

test("a dry run prints the --as-of that keeps later triggers out of an erasure", async () => {
  const { cli, duecall } = await setUp();
  const schedule = () => duecall.schedule(rig.target.url, { scheduledAt: LATER, tags: ["a"] });
  await schedule();
  const [, asOf] = /--as-of (\S+)/.exec((await cli("erase", "--tag", "a", "--dry-run")).stderr);
  const { triggerId } = await schedule();
  expect((await cli("erase", "--tag", "a", "--yes", "--as-of", asOf)).stdout).toBe("Erased 1 trigger\n");
  expect((await cli("dismiss", triggerId)).stderr).toContain("this trigger is registered");
});
