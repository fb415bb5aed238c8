/** The published SDK, unmodified, over sockets. It runs against the local server, and against the built bundles. */
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Client, Receiver } from "@upstash/qstash";
import { expect, test, vi } from "vitest";
import { listenOnLoopback } from "../../lib/local/loopback.ts";

export interface Deployed {
  /** Duecall's. */
  url: string;
  apiKey: string;
}

const OWN_KEYS = { current: "sig_brought_from_qstash_1", next: "sig_brought_from_qstash_2" };
const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 60_000, interval: 200 });

/** Fails under `/fail`, and the first time under `/flaky`. */
async function startTarget() {
  const requests = [];
  const at = (prefix: string) => requests.filter(({ path }) => path.startsWith(prefix));
  const listener = await listenOnLoopback(
    createServer(async (request, response) => {
      const { url: path, method, headers } = request;
      requests.push({ path, method, headers, body: await text(request) });
      const fails = path.startsWith("/fail") || (path.startsWith("/flaky") && at(path).length === 1);
      response.writeHead(fails ? 500 : 200).end("answered");
    }),
  );
  const received = async (prefix: string, count = 1) => {
    await eventually(() => expect(at(prefix)).toHaveLength(count));
    return at(prefix);
  };
  return { ...listener, received };
}

/** Declares the tests, and gives what ends their target. */
export async function testSdk({ url, apiKey }: Deployed) {
  const target = await startTarget();
  const to = (path: string) => target.url + path;
  const client = new Client({ baseUrl: `${url}/qstash`, token: apiKey, devMode: false, retry: false });
  const callKeys = async (method: string, path: string, json?: object) => {
    const headers = { authorization: `Bearer ${apiKey}`, "content-type": "application/json" };
    return (await fetch(url + path, { method, headers, body: JSON.stringify(json) })).json();
  };

  test("its Receiver accepts deliveries and callbacks with a program's own keys, through a rotation", async () => {
    await callKeys("PUT", "/qstash-keys", OWN_KEYS);
    const receiverOf = ({ current, next }) =>
      new Receiver({ currentSigningKey: current, nextSigningKey: next, devMode: false });
    const verify = (keys, { path, headers, body }) =>
      receiverOf(keys).verify({ signature: headers["upstash-signature"], body, url: to(path) });
    const path = "/signed//a%2Fb/?x=1&y=two%20words";
    const { messageId } = await client.publishJSON({
      url: to(path),
      body: { é: 1 },
      headers: { "x-own": "1" },
      callback: to("/told"),
    });
    const [[before], [callback]] = [await target.received("/signed"), await target.received("/told")];
    expect(before).toMatchObject({
      path,
      body: '{"é":1}',
      headers: { "x-own": "1", "content-type": "application/json" },
    });
    expect(JSON.parse(callback.body)).toMatchObject({
      status: 200,
      body: btoa("answered"),
      sourceMessageId: messageId,
    });
    for (const request of [before, callback]) expect(await verify(OWN_KEYS, request)).toBe(true);

    const rotated = await callKeys("POST", "/qstash/v2/keys/rotate");
    expect(rotated.current).toBe(OWN_KEYS.next);
    await client.publish({ url: to("/rotated"), method: "GET", body: "with a body" });
    const [after] = await target.received("/rotated");
    expect(after).toMatchObject({ method: "GET", body: "with a body" });
    for (const keys of [OWN_KEYS, rotated]) expect(await verify(keys, after)).toBe(true);
    await expect(verify(rotated, before)).rejects.toThrow();
  });

  test("it reads, deduplicates, hurries and cancels messages", async () => {
    const later = {
      url: to("/later"),
      delay: "1h",
      label: ["a", "b"],
      timeout: 10,
      redact: { body: true },
    } as const;
    const { messageId } = await client.publish({ ...later, body: "x", deduplicationId: "once" });
    expect(await client.publish({ ...later, deduplicationId: "once" })).toMatchObject({
      messageId,
      deduplicated: true,
    });
    expect(await client.messages.get(messageId)).toMatchObject({
      labels: ["a", "b"],
      body: expect.stringMatching(/^REDACTED:/),
    });
    await client.messages.runNow(messageId);
    await target.received("/later");
    await eventually(() => expect(client.messages.get(messageId)).rejects.toMatchObject({ status: 404 }));

    const ids = (
      await client.batchJSON([1, 2, 3, 4, 5, 6].map((body) => ({ ...later, body, label: `${body}` })))
    ).map((reply) => reply.messageId);
    expect(await client.messages.cancel(ids[0])).toEqual({ cancelled: 1 });
    await client.messages.delete(ids[1]);
    expect(await client.messages.deleteMany(ids.slice(0, 3))).toBe(1);
    expect(await client.messages.cancel({ filter: { label: ["4", "5"], fromDate: new Date(0) } })).toEqual({
      cancelled: 2,
    });
    expect(await client.messages.deleteAll()).toBe(1);
    await expect(client.messages.get(ids[5])).rejects.toMatchObject({ status: 404 });
  });

  test("it keeps a queue, in order through a retry", async () => {
    const queue = client.queue({ queueName: "orders" });
    await queue.upsert({ paused: true });
    for (const body of [1, 2]) await queue.enqueueJSON({ url: to("/flaky/queue"), body, retryDelay: "1000" });
    await client.batch([{ queueName: "orders", url: to("/flaky/queue"), body: "3" }]);
    await eventually(async () =>
      expect(await queue.list()).toMatchObject([{ name: "orders", parallelism: 1, paused: true, lag: 3 }]),
    );
    await queue.resume();
    expect((await target.received("/flaky/queue", 4)).map(({ body }) => body)).toEqual(["1", "1", "2", "3"]);
    await queue.pause();
    expect(await queue.get()).toMatchObject({ paused: true });
    await queue.delete();
    expect(await queue.list()).toEqual([]);
  });

  test("it controls a flow", async () => {
    const { flowControl: flow } = client;
    const message = {
      url: to("/limited"),
      flowControl: { key: "k", parallelism: 2, rate: 1, period: "1h" },
    } as const;
    await client.batch([message, message]);
    await target.received("/limited", 1);
    await eventually(async () =>
      expect(await flow.get("k")).toMatchObject({ waitListSize: 1, rateCount: 1, ratePeriod: 3600 }),
    );
    await flow.pause("k");
    await flow.pin("k", { parallelism: 1 });
    expect(await flow.get("k")).toMatchObject({
      isPaused: true,
      isPinnedParallelism: true,
      parallelismMax: 1,
    });
    await flow.unpin("k", { parallelism: true });
    await flow.resume("k");
    await flow.resetRate("k");
    await target.received("/limited", 2);
    await eventually(async () =>
      expect(await flow.getGlobalParallelism()).toEqual({ parallelismMax: 0, parallelismCount: 0 }),
    );
  });

  test("it publishes to a URL group", async () => {
    const { urlGroups: groups } = client;
    const endpoints = ["a", "b", "c"].map((name) => ({ name, url: to(`/group/${name}`) }));
    await groups.addEndpoints({ name: "all", endpoints });
    await groups.removeEndpoints({ name: "all", endpoints: [{ name: "c" }] });
    expect(await groups.get("all")).toMatchObject({ endpoints: endpoints.slice(0, 2) });
    expect(await client.publishJSON({ urlGroup: "all", body: {} })).toHaveLength(2);
    await target.received("/group", 2);
    await groups.delete("all");
    expect(await groups.list()).toEqual([]);
  });

  test("it keeps a schedule", async () => {
    const { schedules } = client;
    const { scheduleId } = await schedules.create({
      destination: to("/cron"),
      cron: "0 0 1 1 *",
      body: "{}",
      retries: 1,
      delay: 5,
    });
    await schedules.pause({ schedule: scheduleId });
    expect(await schedules.list()).toMatchObject([
      { scheduleId, isPaused: true, retries: 1, delay: 5, body: "{}" },
    ]);
    await schedules.resume({ schedule: scheduleId });
    expect(await schedules.get(scheduleId)).toMatchObject({ isPaused: false, cron: "0 0 1 1 *" });
    await schedules.delete(scheduleId);
    expect(await schedules.list()).toEqual([]);
  });

  test("it works off the dead letter queue, and reads the log", async () => {
    const { dlq } = client;
    const entries = (count: number) =>
      eventually(async () => {
        const { messages } = await dlq.listMessages({ filter: { responseStatus: 500 } });
        expect(messages).toHaveLength(count);
        return messages;
      });
    await client.batch(Array(3).fill({ url: to("/fail"), retries: 0, failureCallback: to("/gave-up") }));
    const [first, second] = await entries(3);
    expect((await target.received("/gave-up", 3)).map(({ body }) => JSON.parse(body).dlqId)).toContain(
      first.dlqId,
    );
    await dlq.delete(first.dlqId);
    const { responses } = await dlq.retry(second.dlqId);
    await target.received("/fail", 4);
    await entries(2);
    expect(await dlq.delete({ all: true })).toEqual({ deleted: 2 });
    const { logs } = await client.logs({ messageIds: [responses[0].messageId] });
    expect(logs.map(({ state }) => state)).toEqual(["FAILED", "ERROR", "ACTIVE", "CREATED"]);
    expect((await client.logs({ filter: { state: "FAILED" } })).logs).toHaveLength(4);
  });

  return target.stop;
}
