/** Release 0.2.0 recorded this sample in mid-flight: two executors had just died, and a cancel and an erasure had begun. */
import { expect, test } from "vitest";
import { STORAGE_FORMAT } from "../../shared/migrations/steps/apply-steps.ts";
import { tracesOf } from "../support/table-traces.ts";
import { MINUTE, ok, SECOND } from "../support/world.ts";
import { expectCredentialsSent } from "./expectations.ts";
import { openSample } from "./sample.ts";

const SAMPLE = new URL("format-1-under-way.json", import.meta.url);

test("what 0.2.0 showed is still shown", async () => {
  const { sample, project } = await openSample(SAMPLE);
  const isAtRest = ({ url }) => !/\/spent\/|\/cron\/cancelled/.test(url);
  expect((await project.triggers()).filter(isAtRest)).toMatchObject(sample.triggers.filter(isAtRest));
  expect((await project.executions()).filter(isAtRest)).toMatchObject(sample.executions.filter(isAtRest));
  expect(await project.tag("held")).toMatchObject({ hold: { reason: "429" }, waiting: 2 });
  expect(await project.tag("broken")).toMatchObject({ hold: { reason: "breaker" } });
  expect((await ok(project.api("GET", "/pauses"))).pauses).toHaveLength(2);
  expect((await ok(project.api("GET", "/credentials"))).credentials).toMatchObject([
    { type: "oauth2" },
    { type: "headers", tag: "customer:a", headerNames: ["x-key"] },
  ]);
});

test("all that was under way is finished, each in its time and order", async () => {
  const { sample, world, project } = await openSample(SAMPLE);
  await world.advanceTo(sample.start + 62 * MINUTE);
  await ok(project.api("DELETE", `/pauses/${sample.pause.id}`));
  await world.advance(30 * SECOND);

  const sent = (prefix: string) =>
    world.target
      .arrivalsAt(prefix)
      .map(({ path, at }) => `${path} ${Math.floor((at - sample.start) / MINUTE)}`);
  expect(sent("/ordered")).toEqual(["/ordered/0 5", "/ordered/1 5", "/ordered/2 5", "/ordered/later 35"]);
  expect(sent("/held")).toEqual(["/held/0 10", "/held/1 10"]);
  expect(sent("/broken").sort()).toEqual(["/broken/0 12", "/broken/1 12"]);
  expect(sent("/fair")).toEqual(["/fair/b 62", "/fair/c 62", "/fair/b 62"]);
  expect(["/api", "/keyed", "/timed", "/cron", "/both"].flatMap(sent)).toEqual([
    "/api/later 15",
    "/keyed 20",
    "/timed 25",
    "/cron/paused 45",
    "/both/1 60",
  ]);
  const paths = (prefix: string) => world.target.arrivalsAt(prefix).map(({ path }) => path);
  expect(["/callback", "/spent", "/running", "/owing", "/expiring", "/jane-doe"].flatMap(paths)).toEqual([
    "/callback",
    "/spent/1",
    "/running/0",
    "/running/1",
  ]);

  expectCredentialsSent(world, sample.secret);
  expect(JSON.parse(world.target.arrivalsAt("/alerts")[0].text)).toMatchObject({ deadLetters: 1 });
  expect(tracesOf(world, ["jane-doe", sample.erased])).toEqual([]);
  const unfinished = await project.triggers({ status: "pending" });
  expect(unfinished.map(({ url }) => new URL(url).pathname)).toEqual(["/cron/paused"]);
});

test("a trigger is written in the current format, unless an old executor has yet to record its attempt", async () => {
  const { sample, world, project } = await openSample(SAMPLE);
  const idOf = (path: string) => sample.triggers.find(({ url }) => url.endsWith(path)).id;
  const formatOf = (path: string) =>
    world.items().find(({ pk }) => pk.startsWith("T#") && pk.endsWith(idOf(path))).format;
  for (const path of ["/running/0", "/keyed"])
    await ok(project.api("POST", `/triggers/${idOf(path)}/cancel`));
  expect(["/running/0", "/keyed"].map(formatOf)).toEqual([1, STORAGE_FORMAT]);
  await world.advance(10 * MINUTE);
  expect(formatOf("/running/0")).toBe(STORAGE_FORMAT);
});
