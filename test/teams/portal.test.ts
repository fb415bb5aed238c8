import { expect, test } from "vitest";
import { heartbeat } from "../support/jobs.ts";
import { createWorld, HOUR, ok, SECOND, type World } from "../support/world.ts";
import { callOperation, furnishedWorld, OPERATIONS } from "./operations.ts";

async function portalOf(world: World, json: object, maker = world) {
  const made = await ok(maker.api("POST", "/portal-keys", { json }));
  return { ...made, ...world.withKey(made.apiKey) };
}

test.each([true, false])(
  "with mayReplay %s, a portal key gets what each operation says",
  async (mayReplay) => {
    const { world, ids } = await furnishedWorld();
    const portal = await portalOf(world, { tag: "a", mayReplay });
    for (const [name, row] of Object.entries(OPERATIONS)) {
      if (row.portal === "needs no key") continue;
      const isOpen = row.portal === "reads" || (row.portal === "replays" && mayReplay);
      const { status, text } = await callOperation(portal, name, ids);
      expect([name, status]).toEqual([name, isOpen ? 200 : 403]);
      expect(text).not.toMatch(/held|s3cr3t","url|token=s3/);
    }
    const dryRun = await portal.api("POST", "/triggers/cancel", { json: { tag: "a", dryRun: true } });
    expect(dryRun.status).toBe(403);
  },
);

test("its page is under the API's URL, and it ends at its time or with the key that made it", async () => {
  const world = await createWorld();
  const { key, apiKey } = await ok(world.api("POST", "/keys", { json: { name: "app" } }));
  const hourly = await portalOf(world, { tag: "a" });
  const weekly = await portalOf(world, { tag: "a", expiresInSeconds: 604_800 }, world.withKey(apiKey));
  expect(hourly.url).toBe(`http://duecall.example.com/dashboard/portal#key=${hourly.apiKey}`);
  expect(await ok(hourly.api("GET", "/portal"))).toEqual({
    portal: { tag: "a", mayReplay: false, expiresAt: new Date(world.start + HOUR).toISOString() },
  });
  const statuses = () =>
    Promise.all([hourly, weekly].map(async ({ api }) => (await api("GET", "/triggers")).status));
  await world.advance(HOUR);
  expect(await statuses()).toEqual([401, 200]);
  await ok(world.api("DELETE", `/keys/${key.id}`));
  await world.advance(5 * SECOND);
  expect(await statuses()).toEqual([401, 401]);
});

test.each([{ tag: "customer:*" }, { tag: "" }, { tag: "a", expiresInSeconds: 604_801 }, {}])(
  "%j is refused",
  async (json) => {
    const world = await createWorld();
    expect((await world.api("POST", "/portal-keys", { json })).status).toBe(400);
  },
);

test("a change to any one character of a key makes it worthless", async () => {
  const world = await createWorld();
  const { apiKey } = await portalOf(world, { tag: "ab" });
  for (let at = "ttr_portal_".length; at < apiKey.length; at++) {
    const forged = apiKey.slice(0, at) + (apiKey[at] === "1" ? "0" : "1") + apiKey.slice(at + 1);
    expect((await world.withKey(forged).api("GET", "/portal")).status).toBe(401);
  }
});

test("using one reads nothing but the project, however many there are", async () => {
  const world = await createWorld({ sweeper: "off" });
  const apartFromTheLog = () => world.items().filter(({ pk }) => !pk.startsWith("AU#"));
  const before = apartFromTheLog();
  const portals = await Promise.all(Array.from({ length: 30 }, (_, n) => portalOf(world, { tag: `c:${n}` })));
  expect(apartFromTheLog()).toEqual(before);
  await world.advance(10 * SECOND);
  world.calls.length = 0;
  await ok(portals[29].api("GET", "/portal"));
  expect(world.calls.map(({ operation }) => operation)).toEqual(["GetItem"]);
});

test("no reply names another customer's tag, trigger or execution", async () => {
  const world = await createWorld();
  world.target.on("/down", { status: 500 });
  await world.putPolicy({ tag: "customer:*", maxConcurrent: 50, fairBy: "secret-team:*" });
  await ok(world.api("POST", "/pauses", { json: { tag: "secret-pause" } }));
  const of = (tag, others = []) => ({ url: "/down", tags: [tag, "secret-all", ...others] });
  const [own, , blocked] = await world.bulk([
    { ...of("customer:1"), weights: { "secret-all": 2 } },
    of("customer:1"),
    of("customer:1", ["secret-pause"]),
  ]);
  const theirs = await world.bulk([
    { ...of("customer:2"), customKey: "theirs" },
    of("customer:2"),
    of("customer:2"),
  ]);
  await world.advance(5 * SECOND);
  const portal = await portalOf(world, { tag: "customer:1", mayReplay: true });
  const foreign = [
    ...theirs.map(({ triggerId }) => triggerId),
    ...(await world.executions({ tag: "customer:2" })).map(({ id }) => id),
  ];

  const filters = ["", "tag=customer:*", "outcome=failed", "since=now%7Cadd -1h"];
  const paths = [
    ...[...filters, "sort=due", "status=pending", "customKey=theirs"].map((query) => `/triggers?${query}`),
    ...[...filters, "deadLetterOnly=true", `triggerId=${own.triggerId}`].map(
      (query) => `/executions?${query}`,
    ),
  ];
  const seen = [];
  for (const path of paths) {
    for (let cursor = ""; cursor !== null; ) {
      const page = await ok(portal.api("GET", `${path}&limit=1&cursor=${cursor}`));
      cursor = page.nextCursor;
      seen.push(page, Buffer.from(cursor ?? "", "base64url").toString());
    }
  }
  seen.push(await portal.tag("customer:1"), await ok(portal.replay(own.triggerId)));
  expect(JSON.stringify(seen)).toContain(own.triggerId);
  expect(JSON.stringify(seen)).not.toMatch(new RegExp(["secret-", "customer:[2*]", ...foreign].join("|")));
  expect(await portal.trigger(blocked.triggerId)).toMatchObject({
    status: "queued",
    blockedBy: null,
    blockedReason: null,
  });

  const unknown = "01b48f47-fa24-7000-b050-2f540f928c92";
  for (const [method, path] of [
    ["GET", "/triggers/ID"],
    ["POST", "/triggers/ID/replay"],
    ["GET", "/executions?triggerId=ID"],
  ]) {
    const [a, b] = await Promise.all(
      [foreign[0], unknown].map((id) => portal.api(method, path.replace("ID", id))),
    );
    expect([a.status, a.text]).toEqual([404, b.text]);
  }
  for (const path of ["/tags/customer:2", "/triggers?tag=customer:2", "/executions?tag=nobody"])
    expect((await portal.api("GET", path)).status).toBe(403);

  await world.advance(5 * SECOND);
  expect(await ok(portal.api("POST", "/triggers/replay", { json: { outcome: "failed" } }))).toMatchObject({
    count: 2,
  });
  expect((await ok(world.api("GET", "/audit"))).entries[0]).toMatchObject({
    keyName: "Portal of customer:1",
  });
});

test("a customer with more triggers than are read at once gets each execution once, and no page tells of others", async () => {
  const world = await createWorld({ strict: false, sweeper: "off" });
  const many = (count, tag, at) => Array.from({ length: count }, () => ({ tags: [tag], at }));
  await world.bulk([...many(7, "a", "now"), ...many(7, "b", "now")]);
  await world.advance(5 * SECOND);
  await world.replay((await world.triggers({ tag: "a" }))[3].id);
  await world.bulk(many(1000, "a", "now | add 1d"));
  await world.advance(5 * SECOND);
  const portal = await portalOf(world, { tag: "a" });
  const listed = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await ok(portal.api("GET", `/executions?limit=2&cursor=${cursor}`));
    listed.push(...page.executions.map(({ id }) => id));
    cursor = page.nextCursor;
  }
  expect(listed.sort()).toEqual((await world.executions({ tag: "a" })).map(({ id }) => id).sort());
  expect(listed).toHaveLength(8);
  expect((await portal.api("GET", "/triggers?sort=due")).status).toBe(400);
});

test("an old attempt does not tell what its trigger is called now that it is another customer's", async () => {
  const world = await createWorld();
  const portal = await portalOf(world, { tag: "a" });
  const { triggerId } = await world.schedule({ tags: ["a"], title: "For A" });
  await world.advance(5 * SECOND);
  expect(await portal.executions()).toMatchObject([{ title: "For A" }]);
  await ok(
    world.api("PATCH", `/triggers/${triggerId}`, {
      json: { tags: ["b"], title: "For B", customKey: "for-b" },
    }),
  );
  await world.advance(5 * SECOND);
  expect(JSON.stringify(await portal.executions())).not.toMatch(/for.b/i);
});

test("a trigger that was another customer's does not tell what their server said", async () => {
  const world = await createWorld();
  world.target.on("/a", { status: 302, headers: { location: "https://customer-a.example.com/" } });
  world.target.on("/job", { status: 202 });
  const ids = (
    await world.bulk([
      { url: "/a", tags: ["a"] },
      { url: "/job", tags: ["a"], ackTimeoutSeconds: 3600 },
    ])
  ).map(({ triggerId }) => triggerId);
  await world.advance(5 * SECOND);
  await ok(heartbeat(world, world.target.arrivalsAt("/job")[0], "At customer-a"));
  const seenBy = async (tag: string) => {
    const portal = await portalOf(world, { tag });
    const seen = [await portal.triggers(), await Promise.all(ids.map((id) => portal.trigger(id)))];
    return JSON.stringify(seen).match(/customer-a/g) ?? [];
  };
  expect(await seenBy("a")).toHaveLength(4);
  for (const id of ids) await ok(world.api("PATCH", `/triggers/${id}`, { json: { tags: ["b"] } }));
  await world.advance(5 * SECOND);
  expect(await seenBy("b")).toEqual([]);
});
