import { beforeAll, describe, expect, test } from "vitest";
import { createWorld, DAY, HOUR, MINUTE, ok, SECOND, type World } from "../support/world.ts";
import { expectRefusal, iso, pause, times } from "./checks.ts";

let world: World;
const get = (path: string) => world.api("GET", path);
const titlesAt = async (path: string) => (await ok(get(path))).triggers.map(({ title }) => title).join(" ");
const RETRY_HOURLY = { tag: "retried", retryStrategy: "fixed", retryInitialDelaySeconds: 3600 };

async function allPages(name: string, query: string) {
  const all = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await ok(get(`/${name}?${query}&cursor=${cursor}`));
    all.push(...page[name]);
    cursor = page.nextCursor;
  }
  return all;
}

describe("in a project with a trigger of each sort", () => {
  const ids: Record<string, string> = {};
  beforeAll(async () => {
    world = await createWorld();
    world.target.on("/fails", { status: 503 });
    await pause(world, "paused");
    await world.putPolicy(RETRY_HOURLY);
    await world.putPolicy({ tag: "customer:*", requestTimeoutSeconds: 10 });
    await world.advance(SECOND);
    const triggers = {
      late: { at: "now | add 2h", tags: ["customer:1"] },
      sent: { url: "/sent?token=secret", tags: ["customer:1", "customer:2"] },
      dead: { url: "/fails", tags: ["customer:2"] },
      retrying: { url: "/fails", tags: ["retried"] },
      waiting: { tags: ["paused", "customer:1"] },
      soon: { at: "now | add 30m" },
      cron: { at: "cron(0 0 1 12 *)" },
    };
    for (const [title, options] of Object.entries(triggers)) {
      ids[title] = (await world.schedule({ ...options, title })).triggerId;
      await world.advance(SECOND);
    }
  });

  test.each([
    ["status=pending", "cron soon waiting retrying late"],
    ["status=+Queued+,retrying,", "waiting retrying"],
    ["status=completed,active", "cron dead sent"],
    ["status=pending&kind=one-shot&tag=customer:1", "waiting late"],
    ["sort=due", "waiting soon retrying late cron"],
    ["sort=due&status=retrying,queued", "waiting retrying"],
    ["sort=due&tag=customer:1", "waiting late"],
    ["sort=due&since=now&until=now+%7C+add+1h", "soon"],
    ["since=2029-07-01", "cron"],
    ["since=2029-07-01&kind=recurring", "cron"],
    ["failedSince=now+%7C+add+-1m", "dead"],
    ["failedSince=now", ""],
  ])("/triggers?%s lists %j, on one page or on many", async (query, titles) => {
    expect(await titlesAt(`/triggers?${query}`)).toBe(titles);
    expect((await allPages("triggers", `${query}&limit=1`)).map(({ title }) => title).join(" ")).toBe(titles);
  });

  test("a range of times matches a recurring trigger only when its kind is asked for", async () => {
    expect(await world.triggers({ since: "2029-07-01" })).toMatchObject([{ kind: "instance" }]);
    expect(await world.triggers({ since: "2029-07-01", kind: "recurring" })).toMatchObject([
      { id: ids.cron },
    ]);
  });

  test.each([
    ["tag=customer:2", ["dead", "sent"]],
    ["outcome=failed", ["retrying", "dead"]],
    ["outcome=succeeded&tag=customer:2", ["sent"]],
    ["deadLetterOnly=true&tag=retried", []],
    ["since=2029-06-01T12:00:03Z", ["retrying", "dead"]],
    ["until=2029-06-01T12:00:03.500Z", ["dead", "sent"]],
    ["tag=customer:2&until=2029-06-01T12:00:02.500Z", ["sent"]],
  ])("/executions?%s lists those of %j", async (query, titles) => {
    const executions = await allPages("executions", `${query}&limit=1`);
    expect(executions.map(({ triggerId }) => triggerId)).toEqual(titles.map((title) => ids[title]));
  });

  test("an execution has its masked URL and its tags", async () => {
    const [execution] = await world.executions({ triggerId: ids.sent });
    expect(execution).toMatchObject({
      url: (await world.trigger(ids.sent)).url,
      tags: ["customer:1", "customer:2"],
    });
    expect(execution.url).not.toContain("secret");
  });

  test.each([
    ["customer:*", [1, 1, 1], ["late"]],
    ["retried", [0, 1, 0], ["retrying"]],
  ])("/overview?tag=%s counts each attempt under that policy once", async (tag, totals, titles) => {
    const { buckets, dueNext } = await ok(get(`/overview?tag=${tag}`));
    const total = (field: string) => buckets.reduce((sum, bucket) => sum + bucket[field], 0);
    expect(["succeeded", "failed", "deadLetters"].map(total)).toEqual(totals);
    expect(dueNext.map(({ title }) => title)).toEqual(titles);
  });

  test.each([
    ["/triggers?status=pending,done", "status"],
    ["/triggers?status=,", "status"],
    ["/triggers?kind=cron", "kind"],
    ["/triggers?sort=oldest", "sort"],
    ["/triggers?sort=due&status=pending,completed", "sort"],
    ["/triggers?sort=due&outcome=failed", "sort"],
    ["/triggers?sort=due&cursor=junk", "cursor"],
    ["/executions?tag=customer:*:a", "tag"],
    ["/executions?since=2031-01-01&until=2030-01-01", "since"],
    ["/overview?tag=customer:1", "customer:*"],
    ["/overview?tag=other", "policy"],
  ])("%s is refused", (path, named) => expectRefusal(get(path), 400, named));
});

test("pages by due time neither skip nor repeat triggers of the same second", async () => {
  world = await createWorld();
  const results = await world.bulk(times(40, (n) => ({ at: world.start + (2 - (n % 2)) * HOUR })));
  await world.advance(SECOND);
  const ids = results.map(({ triggerId }) => triggerId);
  const expected = [...ids.filter((_, n) => n % 2 === 1), ...ids.filter((_, n) => n % 2 === 0)];
  expect((await allPages("triggers", "sort=due&limit=7")).map(({ id }) => id)).toEqual(expected);
});

test("a paused cron is listed by its status", async () => {
  world = await createWorld();
  const { triggerId } = await world.schedule({ at: "cron(0 9 * * *)", title: "daily" });
  await ok(world.api("POST", `/triggers/${triggerId}/pause`, { json: {} }));
  await world.advance(SECOND);
  expect([await titlesAt("/triggers?status=paused"), await titlesAt("/triggers?status=active")]).toEqual([
    "daily",
    "",
  ]);
});

test("an edit moves a trigger between tags and in time", async () => {
  world = await createWorld();
  await world.schedule({ at: "now | add 2h", title: "other" });
  const { triggerId } = await world.schedule({ at: "now | add 1h", tags: "old", title: "edited" });
  await world.schedule({ triggerId, at: "now | add 3h", tags: "new", title: "edited" });
  expect([await titlesAt("/triggers?tag=old"), await titlesAt("/triggers?tag=new")]).toEqual(["", "edited"]);
  await world.advance(SECOND);
  expect(await titlesAt("/triggers?sort=due")).toBe("other edited");
});

test.each(["kill-before", "kill-after"] as const)(
  "%s any write leaves no trigger unlisted",
  async (fault) => {
    world = await createWorld();
    for (const skip of [0, 1, 2]) {
      world.onCall({ function: "schedule", operation: "PutItem" }, fault, { skip });
      await world.trySchedule({ at: "now | add 1h", tags: ["a", "b"] });
    }
    await world.advance(SECOND);
    const all = await world.triggers();
    expect(all).toHaveLength(fault === "kill-after" ? 1 : 0);
    expect([await world.triggers({ tag: "a" }), await world.triggers({ tag: "b" })]).toEqual([all, all]);
  },
);

describe("a tag's rows", () => {
  const rows = () => world.items().filter(({ pk }) => pk.startsWith("L#"));
  beforeAll(async () => {
    world = await createWorld({
      start: "2029-06-01T01:00:00Z",
      settings: { retentionDays: "1" },
      sweeper: "off",
    });
  });

  test("last as long as a trigger waits, however long that is", async () => {
    await pause(world, "paused");
    await world.schedule({ tags: "paused", title: "waiting" });
    for (let day = 0; day < 12; day++) {
      await world.advance(DAY);
      await world.deleteExpiredItems();
      expect(await titlesAt("/triggers?tag=paused")).toBe("waiting");
      await world.sweep();
    }
  });

  test("go a few days after it", async () => {
    await ok(world.api("POST", "/triggers/cancel", { json: { tag: "paused", status: "pending" } }));
    await world.advance(DAY - MINUTE);
    await world.deleteExpiredItems();
    expect(await titlesAt("/triggers?tag=paused")).toBe("waiting");
    await world.advance(5 * DAY);
    await world.deleteExpiredItems();
    expect(rows()).toEqual([]);
  });
});

describe("the overview", () => {
  const overview = () => ok(get("/overview?range=6h"));

  test("shows a request that left 3 hours late as 3 hours late", async () => {
    world = await createWorld({ sweeper: "off" });
    world.dropMessages();
    await world.schedule();
    await world.advance(3 * HOUR);
    world.clearFaults();
    await world.sweep();
    await world.advance(MINUTE);
    expect((await overview()).buckets.flatMap(({ latenessP50Ms }) => latenessP50Ms ?? [])).toEqual([
      3 * HOUR,
    ]);
  });

  test("counts a replay against the minute of its dead letter", async () => {
    world = await createWorld();
    world.target.on("/", { status: 500 }, { status: 500 }, { status: 200 });
    const [{ triggerId }] = await world.bulk([{}, {}]);
    await world.advance(HOUR);
    await ok(world.replay(triggerId));
    await world.advance(MINUTE);
    const failing = (await overview()).buckets.filter(
      ({ deadLetters, replayed }) => deadLetters + replayed > 0,
    );
    expect(failing).toMatchObject([{ at: iso(world.start), deadLetters: 2, replayed: 1 }]);
  });

  test("promises a cron's next run until that run is cancelled", async () => {
    world = await createWorld();
    const { triggerId } = await world.schedule({ at: "cron(0 18 * * *)" });
    await world.advance(SECOND);
    expect((await overview()).dueNext).toMatchObject([
      { id: triggerId, nextAttemptAt: iso(world.start + 6 * HOUR) },
    ]);
    const [run] = await world.triggers({ recurringId: triggerId });
    await world.cancel(run.id);
    expect((await overview()).dueNext).toEqual([]);
  });
});

test("an execution keeps the URL and tags that it was sent with, through an edit and the next attempt", async () => {
  world = await createWorld();
  world.target.on("/old", { status: 500 });
  await world.putPolicy({ ...RETRY_HOURLY, retryInitialDelaySeconds: 10 });
  const { triggerId } = await world.schedule({ url: "/old", tags: "retried" });
  await world.advance(SECOND);
  await world.schedule({ triggerId, url: "/new", tags: "moved" });
  const first = { url: expect.stringMatching(/old$/), tags: ["retried"] };
  expect(await world.executions()).toMatchObject([first]);
  await world.advance(MINUTE);
  expect(await world.executions()).toMatchObject([
    { url: expect.stringMatching(/new$/), tags: ["moved"] },
    first,
  ]);
  expect(await world.executions({ tag: "retried" })).toMatchObject([first]);
});

describe("callerTraceId", () => {
  const [CALL, ITEM] = ["a".repeat(32), "b".repeat(32)];
  const traced = (traceId: string) => ({ traceparent: `00-${traceId}-00f067aa0ba902b7-01` });
  const traceOf = async ({ triggerId }) => (await world.trigger(triggerId)).callerTraceId;
  beforeAll(async () => {
    world = await createWorld();
  });

  test("comes from the call, and a repeat may have another", async () => {
    const call = { at: "now | add 1h", idempotencyKey: "once" };
    await world.schedule({ ...call, headers: traced(CALL) });
    expect(await traceOf(await world.schedule({ ...call, headers: traced(ITEM) }))).toBe(CALL);
  });

  test("comes from an item's own header before that of the call", async () => {
    const item = { url: "https://target.example.com/", scheduledAt: "now | add 1h" };
    const json = { items: [item, { ...item, headers: { TraceParent: traced(ITEM).traceparent } }] };
    const { results } = await ok(world.api("POST", "/bulk", { json, headers: traced(CALL) }));
    expect(await Promise.all(results.map(traceOf))).toEqual([CALL, ITEM]);
  });

  test.each(["0".repeat(32), "junk"])("is null for the trace %s", async (traceId) => {
    expect(await traceOf(await world.schedule({ headers: traced(traceId) }))).toBeNull();
  });
});
