import * as v from "valibot";
import { afterEach, describe, expect, test, vi } from "vitest";
import { createHandler, NonRetryableError } from "../../lib/tasks/index.ts";
import { OTHER_SECRET, SECRET, signed } from "./rig.ts";

const MESSAGE = JSON.stringify({ task: "a", input: { count: 1 } });
const taskThat = (run, settings = {}) => ({
  name: "a",
  input: v.object({ count: v.number() }),
  settings,
  run,
});

function handlerOf(run, options = {}) {
  const errors: string[] = [];
  const onError = (error) => void errors.push(String(error));
  return { errors, handle: createHandler([taskThat(run)], { secret: SECRET, onError, ...options }) };
}

test("a handler refuses to start with no secret, two tasks of one name, or a long task that may be frozen", () => {
  const task = taskThat(() => {});
  expect(() => createHandler([task], { secret: undefined })).toThrow(/secret is missing/);
  expect(() => createHandler([task, task], { secret: SECRET })).toThrow(/Two tasks/);
  const long = taskThat(() => {}, { ackTimeoutSeconds: 60 });
  expect(() => createHandler([long], { secret: SECRET })).toThrow(/waitUntil/);
});

test.each([
  ["a GET", () => new Request("http://app/"), 405, null],
  ["no signature", () => new Request("http://app/", { method: "POST", body: MESSAGE }), 401, null],
  ["another secret", () => signed(MESSAGE, { secrets: [OTHER_SECRET] }), 401, null],
  ["over 1 MiB", () => signed(MESSAGE.padEnd(2 ** 20 + 1)), 413, null],
  ["no JSON", () => signed("{"), 400, "false"],
  ["null", () => signed("null"), 400, "false"],
  ["invalid input", () => signed('{"task": "a", "input": {"count": "1"}}'), 400, "false"],
  ["an unknown task", () => signed('{"task": "constructor"}'), 501, null],
])("%s runs nothing", async (_name, request, status, retry) => {
  const run = vi.fn();
  const response = await handlerOf(run).handle(request());
  expect([response.status, response.headers.get("duecall-retry")]).toEqual([status, retry]);
  expect(run).not.toHaveBeenCalled();
});

test("work that is done succeeds, though its result is no JSON and the report of that throws", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const onError = () => Promise.reject(new Error("The log is full"));
  expect((await handlerOf(() => 1n, { onError }).handle(signed(MESSAGE))).status).toBe(204);
  await vi.waitFor(() => expect(logged).toHaveBeenCalledOnce());
  logged.mockRestore();
});

describe("a long task", () => {
  afterEach(() => {
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  /** `answer` stands for Duecall. Each call is noted as its second, path and body. */
  async function runLong(run, answer = (_call) => Response.json({})) {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"] });
    const [start, calls, pending] = [Date.now(), [], []];
    vi.stubGlobal("fetch", async (url, { body }) => {
      calls.push([Math.round((Date.now() - start) / 1000), new URL(url).pathname, JSON.parse(body)]);
      return answer(calls.at(-1));
    });
    const { handle, errors } = handlerOf(run, { waitUntil: (work) => pending.push(work) });
    const headers = { "Duecall-Ack-Url": "http://duecall/ack", "Duecall-Ack-Timeout": "30" };
    expect((await handle(signed(MESSAGE, { headers }))).status).toBe(202);
    await vi.advanceTimersByTimeAsync(600_000);
    await Promise.all(pending);
    expect([pending.length, vi.getTimerCount()]).toEqual([1, 0]);
    return { calls, errors };
  }

  test("beats three times in a timeout, sends only its latest progress, and then its result", async () => {
    const { calls, errors } = await runLong(async (_input, { progress }) => {
      for (const done of [1, 2, "x".repeat(2000)]) progress({ done });
      await sleep(25_000);
      return { rows: 2 };
    });
    expect(calls).toEqual([
      ...[1, 10, 20].map((at) => [at, "/ack/heartbeat", { progress: { done: 2 } }]),
      [25, "/ack", { outcome: "succeeded", body: '{"rows":2}' }],
    ]);
    expect(errors).toEqual([expect.stringContaining("Progress of over 1024 bytes")]);
  });

  test("repeats its acknowledgement through an outage, and keeps beating meanwhile", async () => {
    const { calls } = await runLong(
      () => Promise.reject(new NonRetryableError("No such card")),
      ([at]) => {
        if (at < 5) throw new TypeError("fetch failed");
        return Response.json({}, { status: at < 12 ? 503 : 200 });
      },
    );
    expect(calls.at(-2).slice(0, 2)).toEqual([10, "/ack/heartbeat"]);
    expect(calls.at(-1)[2]).toEqual({
      outcome: "failed",
      body: "NonRetryableError: No such card",
      retry: false,
    });
  });

  test("gives up in the end, and says so without the secret URL", async () => {
    const { errors } = await runLong(
      () => {},
      () => new Response("", { status: 502 }),
    );
    expect(errors).toEqual(["Error: Duecall did not record that the task succeeded: it answered 502"]);
  });

  test("still succeeds if its result is refused for its size", async () => {
    const { calls } = await runLong(
      () => "long",
      ([, , { body }]) => Response.json({}, { status: body ? 413 : 200 }),
    );
    expect(calls.at(-1)[2]).toEqual({ outcome: "succeeded" });
  });

  test.each([
    [() => Response.json({ cancelled: true }), "The trigger was cancelled"],
    [() => Response.json({}, { status: 410 }), "The attempt has ended"],
  ])("is told to stop", async (answer, reason) => {
    const untilAborted = (_input, { signal }) =>
      new Promise((_resolve, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    expect((await runLong(untilAborted, answer)).errors[0]).toContain(reason);
  });
});
