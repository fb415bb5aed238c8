import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { listenOnLoopback } from "../../lib/local/loopback.ts";
import { startDuecall } from "../../lib/testing/index.ts";
import { all } from "../client/rig.ts";
import { cleanUpDevServers, spawnDev, startDevServer } from "./dev-server.ts";

const HOUR_MS = 3_600_000;

/** Answers with the status in the query, after its `delay`. */
const requests = [];
const target = await listenOnLoopback(
  createServer(async (request, response) => {
    const { pathname: path, searchParams } = new URL(request.url, "http://target");
    requests.push({ path, headers: request.headers, body: await text(request) });
    await sleep(Number(searchParams.get("delay")));
    response.writeHead(Number(searchParams.get("status") ?? 200)).end();
  }),
);
const paths = () => requests.map(({ path }) => path);
beforeEach(() => void requests.splice(0));
afterAll(target.stop);

describe("startDuecall", async () => {
  const log: string[] = [];
  const { client, advance, stop, url } = await startDuecall({ log: (line) => log.push(line) });
  const schedule = (path: string, scheduledAt: string, options = {}) =>
    client.schedule(target.url + path, { scheduledAt, ...options });
  afterEach(() => expect(log.splice(0).filter((line) => /^\S+ +(error|warning)/.test(line))).toEqual([]));
  afterAll(async () => {
    await stop();
    await expect(fetch(url)).rejects.toThrow();
  });

  test("three days of an hourly cron, retries and expiries pass in order, each on its second", async () => {
    const retry = { retryStrategy: "fixed", retryInitialDelaySeconds: 3600, retryMaxAttempts: 5 };
    await client.policies.put({ tag: "retried", ...retry });
    await client.policies.put({ tag: "closed", throughput: { "1s": 0 } });
    const cron = await schedule("/hourly", "cron(0 * * * *)");
    const failing = await schedule("/failing?status=500", "now | add 30h", { tags: ["retried"] });
    const callbackUrl = `${target.url}/told`;
    const held = await schedule("/held", "now | add 1h", {
      tags: ["closed"],
      expiresAt: "now | add 2d",
      callbackUrl,
    });

    const end = Date.parse(cron.scheduledAt) + 71.5 * HOUR_MS;
    const { now } = await advance(new Date(end));
    await client.cancel({ triggerId: cron.triggerId });

    expect(Date.parse(now)).toBeGreaterThanOrEqual(end);
    expect(await client.triggers.get(failing.triggerId)).toMatchObject({ outcome: "failed", attempts: 5 });
    expect((await client.triggers.get(held.triggerId)).status).toBe("expired");
    expect(paths().filter((path) => path === "/hourly")).toHaveLength(72);
    expect(paths().filter((path) => path === "/told")).toHaveLength(1);
    const executions = (await all(client.executions.list())).reverse();
    const arrived = paths().filter((path) => path !== "/told");
    expect(executions.map(({ responseStatus }) => responseStatus)).toEqual(
      arrived.map((path) => (path === "/failing" ? 500 : 200)),
    );
    for (const { scheduledAt, startedAt } of executions) {
      expect(Date.parse(startedAt) - Date.parse(scheduledAt)).toSatisfy((ms) => ms >= 0 && ms < 5000);
    }
  });

  test("a move sends what is due at its very end, waits for a slow answer, and sends nothing later", async () => {
    const { triggerId } = await schedule("/due?delay=1500", "now | add 24h", {
      callbackUrl: `${target.url}/told`,
    });
    await schedule("/later", "now | add 25h");
    await advance("23h 59m");
    expect(paths()).toEqual([]);
    await advance(new Date((await client.triggers.get(triggerId)).scheduledAt));
    expect((await client.triggers.get(triggerId)).outcome).toBe("succeeded");
    expect(paths()).toEqual(["/due", "/told"]);
    await advance("1h");
    expect(paths()).toEqual(["/due", "/told", "/later"]);
  });

  test("a daily limit lets its share go each day, and overlapping moves add up", async () => {
    await client.policies.put({ tag: "daily", throughput: { "1d": 2 } });
    await client.bulk(Array(5).fill({ url: target.url, scheduledAt: "now", tags: ["daily"] }));
    await advance("1m");
    expect(requests).toHaveLength(2);
    await Promise.all([advance("12h"), advance("12h")]);
    expect(requests).toHaveLength(4);
    await advance("1 day");
    expect(requests).toHaveLength(5);
  });

  test("alerts come on the way, each after its own failure", async () => {
    await client.alerts.put({ url: `${target.url}/alert` });
    for (const days of [1, 2]) await schedule("/failing?status=500", `now | add ${days}d`);
    await advance("3d");
    await client.alerts.delete();
    expect(paths()).toEqual(["/failing", "/alert", "/failing", "/alert"]);
  });

  test("a year on, the long lane sends a request whose signature a verifier accepts", async () => {
    const { secret } = await client.signingSecrets.create(`${target.url}/signed`);
    await client.policies.put({ tag: "long", requestTimeoutSeconds: 3600 });
    await schedule("/signed", "now | add 1year", { tags: ["long"], body: '{"a":1}' });
    await advance("400d");
    expect(requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers))).toEqual([
      { a: 1 },
    ]);
  });

  test.each([
    ["-1h", /must be a duration/],
    ["1.5h", /must be a duration/],
    ["soon", /must be a duration/],
    ["3 fortnights", /advance has an invalid step/],
    [new Date(2020, 0), /never goes back/],
  ])("a move by %s is refused", async (time, message) => {
    await expect(advance(time)).rejects.toMatchObject({
      tag: "BadRequest",
      message: expect.stringMatching(message),
    });
  });
});

describe("a clock that starts at a date", () => {
  afterEach(() => void vi.useRealTimers());

  test.each(["1999-12-31T23:00:00Z", "2100-02-28T23:00:00Z"])(
    "runs from %s, and its signatures follow a faked Date",
    async (start) => {
      vi.setSystemTime(start);
      const { client, advance, stop } = await startDuecall({ now: new Date(start) });
      const { secret } = await client.signingSecrets.create(target.url);
      const verifyLast = () => new Webhook(secret).verify(requests.at(-1).body, requests.at(-1).headers);
      const cron = await client.schedule(target.url, {
        scheduledAt: "cron(0 9 * * *)",
        method: "POST",
        body: "1",
      });
      expect(Date.parse(cron.scheduledAt)).toBe(Date.parse(start) + 10 * HOUR_MS);
      const { now } = await advance("1d");
      expect(verifyLast()).toBe(1);
      vi.setSystemTime(now);
      await advance("1d");
      expect(verifyLast()).toBe(1);
      expect(requests).toHaveLength(2);
      await stop();
    },
  );
});

describe("duecall dev", () => {
  afterEach(cleanUpDevServers);
  const move = (server, json, headers = {}) => server.call("POST", "/local/clock", { json, headers });

  test("has no clock to move without --test-clock", async () => {
    expect((await move(await startDevServer(), { advance: "1h" })).status).toBe(404);
  });

  test("--test-clock-start is for a new folder, and a restart with it keeps the clock", async () => {
    const args = ["--test-clock-start", "2031-05-01"];
    const first = await startDevServer({ args });
    await move(first, { advance: "2d" });
    await first.stop();
    const { dataDirectory } = first;
    const other = spawnDev(["--port", "0", "--data", dataDirectory, "--test-clock-start", "2020-01-01"]);
    expect(await other.exited).toBe(1);
    expect(other.output.stderr).toContain("already has data");
    const { body } = await move(await startDevServer({ args, dataDirectory }), { advance: "1s" });
    expect(body.now).toMatch(/^2031-05-03T00:0/);
  });

  test("moves the clock only for an admin key, and never back for a folder's data", async () => {
    const args = ["--test-clock", "--base-path", "/v1"];
    const first = await startDevServer({ args });
    const { apiKey } = (await first.call("POST", "/keys", { json: { name: "app", role: "standard" } })).body;
    expect((await move(first, { advance: "1h" }, { "ttr-api-key": apiKey })).status).toBe(403);
    expect((await move(first, { advance: "1h", to: "now" })).status).toBe(400);
    await first.schedule(`${target.url}/kept`, "now | add 8d");
    expect((await move(first, { to: "now | add 7d" })).status).toBe(200);
    await first.stop();

    const { dataDirectory } = first;
    const withoutOption = spawnDev(["--port", "0", "--data", dataDirectory]);
    expect(await withoutOption.exited).toBe(1);
    expect(withoutOption.output.stderr).toContain("Start with --test-clock");
    await move(await startDevServer({ args, dataDirectory }), { advance: "25h" });
    expect(paths()).toEqual(["/kept"]);
  });
});
