import { beforeAll, describe, expect, test } from "vitest";
import { createWorld, MINUTE, ok, SECOND, type World } from "../support/world.ts";
import { expectRefusal, iso, LATER, pause, times, UNKNOWN_ID } from "./checks.ts";

let world: World;
const get = (path: string) => world.api("GET", path);

describe("filters", () => {
  const ids = {};
  beforeAll(async () => {
    world = await createWorld();
    world.target.on("/fails", { status: 503, body: "busy", headers: { "retry-after": "1" } });
    await pause(world, "paused");
    const triggers = {
      sent: { tags: ["a", "b"], customKey: "clé/1" },
      dead: { url: "/fails", tags: ["a"] },
      waiting: { tags: ["paused"] },
      ten: { at: "2030-01-01T10:00:00Z", tags: ["b"] },
      eleven: { at: "2030-01-01T11:00:00Z", customKey: "clé/1" },
      cron: { at: "cron(0 0 1 12 *)" },
    };
    for (const [title, options] of Object.entries(triggers)) {
      ids[title] = (await world.schedule({ ...options, title })).triggerId;
      await world.advance(SECOND);
    }
  });

  test.each([
    ["status=registered", "cron eleven ten"],
    ["status=Queued", "waiting"],
    ["status=active", "cron"],
    ["status=expired", ""],
    ["outcome=failed", "dead"],
    ["outcome=succeeded", "sent"],
    ["tag=b", "ten sent"],
    ["tag=B", ""],
    ["tag=a&outcome=succeeded", "sent"],
    ["customKey=cl%C3%A9%2F1", "eleven sent"],
    ["customKey=cl%C3%A9%2F1&status=completed", "sent"],
    [`recurringId=${UNKNOWN_ID}`, ""],
    ["since=2030-01-01T10:00:00Z", "eleven ten"],
    ["since=2030-01-01T10:00:00.001Z", "eleven"],
    ["since=2030-01-01&until=2030-01-01T11:00:00.000Z", "eleven ten"],
    ["since=2030-01-01&until=2030-01-01T10:59:59.999Z", "ten"],
    ["since=2030-01-01T12:00+01:00", "eleven"],
    ["since=now+%7C+add+-1h&until=now", "waiting dead sent"],
    ["status=&outcome=&tag=a&since=&until=&limit=&cursor=", "dead sent"],
  ])("/triggers?%s lists %j", async (query, titles) => {
    const { triggers, nextCursor } = await ok(get(`/triggers?${query}`));
    expect([triggers.map(({ title }) => title).join(" "), nextCursor]).toEqual([titles, null]);
  });

  test("recurringId lists that trigger's instances", async () => {
    const instances = await world.triggers({ recurringId: ids.cron });
    expect(instances).toMatchObject([{ kind: "instance", recurringId: ids.cron }]);
  });

  test("an execution holds the attempt and its response", async () => {
    const startedAt = world.target.arrivalsAt("/fails")[0].at;
    expect(await world.executions({ triggerId: ids.dead })).toEqual([
      {
        id: expect.any(String),
        triggerId: ids.dead,
        title: "dead",
        customKey: null,
        url: "https://target.example.com/fails",
        tags: ["a"],
        traceId: world.target.arrivalsAt("/fails")[0].headers.traceparent.split("-")[1],
        attemptNumber: 1,
        triggeredBy: "schedule",
        status: "complete",
        scheduledAt: iso(world.start + SECOND),
        startedAt: iso(startedAt),
        completedAt: iso(startedAt + 10),
        durationMs: 10,
        responseStatus: 503,
        responseHeaders: { "retry-after": "1" },
        responseBody: "busy",
        responseSize: 4,
        responseTruncated: false,
        errorMessage: null,
        isDeadLetter: true,
      },
    ]);
  });

  test.each([
    ["true", ["dead"]],
    ["TRUE", ["dead", "sent"]],
    ["1", ["dead", "sent"]],
  ])("deadLetterOnly=%s lists the executions of %j", async (deadLetterOnly, titles) => {
    const executions = await world.executions({ deadLetterOnly });
    expect(executions.map(({ triggerId }) => triggerId)).toEqual(titles.map((title) => ids[title]));
    expect(await world.executions({ deadLetterOnly, triggerId: ids.sent })).toHaveLength(titles.length - 1);
  });

  test("/tags lists the tags with triggers waiting, and /tags/{tag} reads any", async () => {
    const paused = await world.tag("paused");
    expect(paused).toMatchObject({
      policy: { tag: "paused" },
      inFlight: 0,
      waiting: 1,
      oldestWaitingAt: iso(world.start + 2 * SECOND),
      hold: null,
      windows: [{ window: "1s", limit: 0, used: 0 }],
    });
    expect(await ok(get("/tags"))).toEqual({ tags: [paused], nextCursor: null });
    const idle = { policy: null, inFlight: 0, waiting: 0, oldestWaitingAt: null, hold: null, windows: [] };
    expect(await world.tag("unused")).toEqual({ tag: "unused", ...idle });
  });

  test.each(["1h", "6h", "24h"])(
    "/overview over %s counts outcomes and shows what is due next",
    async (range) => {
      await world.advance(2 * MINUTE);
      const { buckets, bucketSeconds, dueNext } = await ok(get(`/overview?range=${range}`));
      const total = (field: string) => buckets.reduce((sum, bucket) => sum + bucket[field], 0);
      expect(["succeeded", "failed", "deadLetters"].map(total)).toEqual([1, 1, 1]);
      expect(buckets.length * bucketSeconds).toBe(Number.parseInt(range, 10) * 3600);
      expect(dueNext.map(({ title }) => title)).toEqual(["cron", "ten", "eleven"]);
    },
  );

  test.each([
    ["scheduledAt=now+%7C+add+1d", 1, "2029-06-02"],
    ["scheduledAt=cron(0+9+*+*+*)", 5, "2029-06-02T09:00"],
    [
      "scheduledAt=cron(0+9+*+*+*)&timezone=Asia/Tokyo&from=2030-01-01T00:00:00Z&count=2",
      2,
      "2030-01-02T00:00",
    ],
    ["scheduledAt=2030-01-01T09:00:00+02:00", 1, "2030-01-01T07:00"],
  ])("/preview?%s gives %i, from %s, and stores nothing", async (query, count, first) => {
    const before = world.items();
    const reply = await ok(get(`/preview?${query}`));
    expect(reply.times).toHaveLength(count);
    expect(reply.times[0]).toContain(first);
    expect(world.items()).toEqual(before);
  });

  test.each([
    ["/triggers?status=failed", "status"],
    ["/triggers?outcome=ok", "outcome"],
    ["/triggers?tag=a,b", "tag"],
    ["/triggers?tag=a&tag=b", "tag"],
    ["/triggers?since=yesterday", "since"],
    ["/triggers?until=1893456000", "until"],
    ["/triggers?since=2031-01-01&until=2030-01-01", "since"],
    ["/triggers?limit=0", "limit"],
    ["/triggers?limit=201", "limit"],
    ["/triggers?limit=1.5", "limit"],
    ["/triggers?limit=ten", "limit"],
    ["/triggers?cursor=junk", "cursor"],
    ["/executions?cursor=junk", "cursor"],
    ["/tags?cursor=junk", "cursor"],
    ["/overview?range=2h", "range"],
    ["/preview", "scheduledAt"],
    ["/preview?scheduledAt=now&count=0", "count"],
    ["/preview?scheduledAt=now&from=x", "from"],
    ["/preview?scheduledAt=now&timezone=x", "timezone"],
  ])("%s is refused", (path, named) => expectRefusal(get(path), 400, named));
});

describe("paging", () => {
  const oldestFirst = [];
  beforeAll(async () => {
    world = await createWorld();
    for (const _ of times(6, Number)) {
      const results = await world.bulk(times(10, () => ({})));
      oldestFirst.push(results.map(({ triggerId }) => triggerId).sort());
      await world.advance(SECOND);
    }
  });

  test.each(["triggers", "executions"])("%s come 50 to a page by default", async (name) => {
    const page = await ok(get(`/${name}`));
    expect(page[name]).toHaveLength(50);
    expect(page.nextCursor).toEqual(expect.any(String));
  });

  test.each(["triggers", "executions"])(
    "%s come newest first and once each, while more are added",
    async (name) => {
      const seen = [];
      for (let cursor = ""; cursor !== null; ) {
        const page = await ok(get(`/${name}?limit=7&cursor=${encodeURIComponent(cursor)}`));
        expect(page[name].length).toBeLessThanOrEqual(7);
        seen.push(...page[name].map(({ id, triggerId = id }) => triggerId));
        cursor = page.nextCursor;
        await world.schedule({ at: LATER });
        await world.advance(SECOND);
      }
      expect(seen).toHaveLength(60);
      expect(times(6, (batch) => seen.slice(batch * 10, batch * 10 + 10).sort()).reverse()).toEqual(
        oldestFirst,
      );
    },
  );
});

describe("a reply fits in the 6 MB that Lambda can return", () => {
  const sizeInLambdaOf = ({ text }) => Buffer.byteLength(JSON.stringify(text));

  test("with 200 executions whose responses are all escapes", async () => {
    world = await createWorld();
    world.target.respond({ body: "\0".repeat(10_240), headers: { large: '"'.repeat(16_000) } });
    await world.bulk(times(200, () => ({})));
    await world.advance(10 * SECOND);
    expect(sizeInLambdaOf(await get("/executions?limit=200"))).toBeLessThan(6e6);
    expect(await world.executions()).toHaveLength(200);
  });

  test("with a stored body of 1 MiB of zero bytes", async () => {
    world = await createWorld();
    const body = Buffer.alloc(2 ** 20);
    const { triggerId } = await world.schedule({ at: LATER, body });
    const reply = await get(`/triggers/${triggerId}/request`);
    expect(sizeInLambdaOf(reply)).toBeLessThan(6e6);
    expect(reply.body.request.bodyBase64 === body.toString("base64")).toBe(true);
  });
});

test("every attempt has its trigger's title and custom key, in each kind of list", async () => {
  const own = await createWorld();
  own.target.on("/fails", { status: 500 });
  await own.putPolicy({ tag: "a", retryStrategy: "fixed", retryInitialDelaySeconds: 1, retryMaxAttempts: 3 });
  const { triggerId } = await own.schedule({ url: "/fails", tags: ["a"], title: "Title", customKey: "key" });
  await own.advance(10 * SECOND);
  for (const filter of [{}, { limit: 1 }, { tag: "a" }, { triggerId }])
    expect(await own.executions(filter)).toMatchObject(Array(3).fill({ title: "Title", customKey: "key" }));
});
