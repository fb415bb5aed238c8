import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import express from "express";
import { Hono } from "hono";
import * as v from "valibot";
import { describe, expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../../lib/local/loopback.ts";
import { createHandler, createTasks, forLambda, forNode, NonRetryableError } from "../../lib/tasks/index.ts";
import { all, finished, useLocalServer } from "../client/rig.ts";
import { eventually } from "../local/dev-server.ts";

const rig = useLocalServer();

const bridged = (answer) => async (request, response) => {
  const { statusCode, headers, body } = await answer(request, await buffer(request));
  response.writeHead(statusCode, headers).end(body);
};

/** Each makes a listener for `node:http` of the handler. */
const HOSTS = {
  "node:http": forNode,
  Express: (handler) => express().post("/tasks", forNode(handler)),
  "Express behind its JSON parser": (handler) =>
    express().use(express.json()).post("/tasks", forNode(handler)),
  Hono: (handler) => {
    const app = new Hono().post("/tasks", (context) => handler(context.req.raw));
    return bridged(async ({ url, method, headers }, body) => {
      const response = await app.request(url, { method, headers, body });
      return {
        statusCode: response.status,
        headers: Object.fromEntries(response.headers),
        body: await response.text(),
      };
    });
  },
  "a function URL": (handler) =>
    bridged(({ method, headers }, body) =>
      forLambda(handler)({
        requestContext: { http: { method } },
        headers,
        body: body.toString(),
        isBase64Encoded: false,
      }),
    ),
  "API Gateway": (handler) =>
    bridged(({ method, headers }, body) =>
      forLambda(handler)({
        httpMethod: method,
        headers,
        body: body.toString("base64"),
        isBase64Encoded: true,
      }),
    ),
};

const Input = v.object({ name: v.pipe(v.string(), v.toUpperCase()) });

async function serve(definition, host = forNode) {
  const { duecall } = await rig.newProject();
  const server = createServer();
  const listener = await listenOnLoopback(server);
  onTestFinished(listener.stop);
  const url = `${listener.url}/tasks`;
  const { secret } = await duecall.signingSecrets.create(url);
  const task = createTasks({ client: duecall, url }).define({ name: "greet", input: Input, ...definition });
  server.on("request", host(createHandler([task], { secret, waitUntil: "not-needed", onError() {} })));
  const attemptsOf = async (triggerId) => (await all(duecall.executions.list({ triggerId }))).reverse();
  return { duecall, task, attemptsOf };
}

test.each(Object.entries(HOSTS))("in %s a task is retried, until it says not to be", async (_name, host) => {
  const { duecall, task, attemptsOf } = await serve(
    {
      settings: { retryDelaysSeconds: [0, 0, 0] },
      run({ name }, { id, attempt, scheduledAt }) {
        if (attempt === 1) throw new Error("Not yet");
        if (name === "NOBODY") throw new NonRetryableError("Unknown");
        return { name, id, attempt, scheduledAt };
      },
    },
    host,
  );
  const [good, bad] = await Promise.all([
    task.schedule({ name: "Zoë ✓" }),
    task.schedule({ name: "nobody" }),
  ]);
  expect(await finished(duecall, good.triggerId, 2)).toMatchObject({ outcome: "succeeded", title: "greet" });
  expect((await attemptsOf(good.triggerId)).map(({ responseBody }) => responseBody)).toEqual([
    "Error: Not yet",
    JSON.stringify({ name: "ZOË ✓", id: good.triggerId, attempt: 2, scheduledAt: good.scheduledAt }),
  ]);
  expect((await finished(duecall, bad.triggerId, 2)).outcome).toBe("failed");
});

test("a call's options add to the task's settings, and its input is checked before anything is stored", async () => {
  const { duecall, task } = await serve({ settings: { tags: ["a"], retryMaxAttempts: 3 }, run() {} });
  await expect(task.schedule({ name: 5 })).rejects.toThrow(/task greet, as JSON, is invalid\. input\.name: /);
  const options = {
    scheduledAt: "cron(0 9 * * *)",
    customKey: "daily",
    tags: ["b"],
    retryMaxAttempts: undefined,
  };
  await duecall.declare({ scope: "s", items: [await task.item({ name: "a" }, options)] });
  expect(await all(duecall.triggers.list({ kind: "recurring" }))).toMatchObject([
    { customKey: "daily", tags: ["a", "b"], retryMaxAttempts: 3 },
  ]);
});

describe("a long task", () => {
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  test("outlasts its request and its acknowledgement's timeout, and shows its progress", async () => {
    const { duecall, task, attemptsOf } = await serve({
      settings: { requestTimeoutSeconds: 2, ackTimeoutSeconds: 4 },
      async run({ name }, { progress }) {
        progress({ percent: 50 });
        await sleep(6000);
        return name;
      },
    });
    const { triggerId } = await task.schedule({ name: "a" });
    expect(await eventually(async () => (await duecall.triggers.get(triggerId)).progress)).toEqual({
      percent: 50,
    });
    expect((await finished(duecall, triggerId)).outcome).toBe("succeeded");
    expect(await attemptsOf(triggerId)).toMatchObject([{ responseBody: '"A"' }]);
  });

  test("hears of a cancel", async () => {
    const signals: AbortSignal[] = [];
    const { duecall, task } = await serve({
      settings: { ackTimeoutSeconds: 4 },
      run: (_input, { signal }) =>
        new Promise((resolve) => signals.push(signal) && signal.addEventListener("abort", resolve)),
    });
    const { triggerId } = await task.schedule({ name: "a" });
    await eventually(() => signals.length > 0);
    await duecall.triggers.cancel(triggerId);
    expect((await eventually(() => signals[0].reason)).message).toBe("The trigger was cancelled");
  });
});
