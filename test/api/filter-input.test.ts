import { beforeAll, expect, test } from "vitest";
import { createWorld, ok, SECOND, type World } from "../support/world.ts";
import { LATER } from "./checks.ts";

let world: World;
beforeAll(async () => {
  world = await createWorld();
  await world.bulk([
    { title: "1", tags: ["customer:1"] },
    { title: "2", tags: ["all", "customer:2"] },
    { title: "other", tags: ["customers"] },
    { title: "first", at: "2030-05-07T00:00:00Z" },
    { title: "last", at: "2030-05-07T23:59:59Z" },
    { title: "next", at: "2030-05-08T00:00:00Z" },
  ]);
  await world.advance(5 * SECOND);
});

const titlesOf = async (filter) => (await world.triggers(filter)).map(({ title }) => title).sort();

test.each([
  ...["tag", "customKey", "recurringId"].map((name) => ["/triggers", name]),
  ...["tag", "triggerId"].map((name) => ["/executions", name]),
  ...["/overview", "/credentials", "/signing-secrets"].map((path) => [path, "tag"]),
])("%s refuses a blank %s", async (path, name) => {
  for (const blank of ["", "%20"]) {
    expect(await world.api("GET", `${path}?${name}=${blank}`)).toMatchObject({
      status: 400,
      body: { field: name },
    });
  }
});

test("a call by filter refuses a blank that stands beside another filter", async () => {
  for (const name of ["tag", "customKey", "recurringId"]) {
    const reply = await world.api("POST", "/triggers/cancel", { json: { status: "pending", [name]: "" } });
    expect(reply).toMatchObject({ status: 400, body: { field: name } });
  }
});

test("a pattern matches the same tags in every filter", async () => {
  const tag = "customer:*";
  expect(await titlesOf({ tag })).toEqual(["1", "2"]);
  expect((await world.executions({ tag })).map(({ tags }) => tags.at(-1)).sort()).toEqual([
    "customer:1",
    "customer:2",
  ]);
  expect(await ok(world.api("POST", "/triggers/erase", { json: { tag, dryRun: true } }))).toMatchObject({
    count: 2,
  });
  for (const scope of [{ tag: "customer:1" }, { tag: "customers" }, { urlPrefix: "https://example.com/" }])
    await ok(world.api("POST", "/signing-secrets", { json: scope }));
  expect((await ok(world.api("GET", `/signing-secrets?tag=${tag}`))).signingSecrets).toMatchObject([
    { tag: "customer:1" },
  ]);
});

test.each(["2030-05-07", "7 May 2030", "07.05.2030", "Tuesday, May 7th, 2030"])(
  "%s as since and until is that whole day",
  async (day) => {
    expect(await titlesOf({ since: day, until: day })).toEqual(["first", "last"]);
  },
);

test("a date with a zone is that zone's day, and one with a time or a step is an instant", async () => {
  const since = "2030-05-01";
  expect(await titlesOf({ since, until: "2030-05-07 Europe/Paris" })).toEqual(["first"]);
  expect(await titlesOf({ since, until: "2030-05-07 00:00" })).toEqual(["first"]);
  expect(await titlesOf({ since, until: "2030-05-06 | add 1d" })).toEqual(["first"]);
});

test("the last day of the year 9999 can stand for no end", async () => {
  expect(await titlesOf({ since: "2030-05-08", until: "9999-12-31" })).toEqual(["next"]);
});

test("a pause until a date lasts through that day", async () => {
  const { pause } = await ok(world.api("POST", "/pauses", { json: { tag: "x", until: "2029-06-01" } }));
  expect(pause.until).toBe("2029-06-02T00:00:00.000Z");
});

test("a read-only key makes dry runs and nothing more, and a schedule-only key makes none", async () => {
  const keyWith = async (role) =>
    world.withKey((await ok(world.api("POST", "/keys", { json: { name: role, role } }))).apiKey);
  const [reader, scheduler] = [await keyWith("read-only"), await keyWith("schedule-only")];
  const filter = { status: "pending" };
  const calls = [
    ...["replay", "cancel", "erase"].map((action) => [`/triggers/${action}`, filter]),
    ["/triggers/update", { ...filter, set: { origin: "https://other.example.com" } }],
    ["/declare", { scope: "s", items: [{ customKey: "k", url: "https://example.com", scheduledAt: LATER }] }],
  ];
  const before = world.items();
  for (const [path, json] of calls) {
    await ok(reader.api("POST", path, { json: { ...json, dryRun: true } }));
    expect((await reader.api("POST", path, { json: { ...json, dryRun: false } })).status).toBe(403);
    expect((await scheduler.api("POST", path, { json: { ...json, dryRun: true } })).status).toBe(403);
  }
  expect((await reader.api("POST", "/bulk", { json: { items: [], dryRun: true } })).status).toBe(403);
  expect(world.items()).toEqual(before);
});
