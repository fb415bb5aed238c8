import { createServer } from "node:http";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { listenOnLoopback } from "../../lib/local/loopback.ts";
import { startDuecall } from "../../lib/testing/index.ts";
import { all } from "../client/rig.ts";

const MINUTE_MS = 60_000;
const START = Date.parse("2031-01-01T00:10:00Z");
const MINUTES = 120;

/** Answers the first request to each URL with the status and `Retry-After` in its query, and later ones with 200. */
const seen = new Set<string>();
const target = await listenOnLoopback(
  createServer((request, response) => {
    const query = new URL(request.url, "http://target").searchParams;
    const status = seen.has(request.url) ? 200 : Number(query.get("status") ?? 200);
    seen.add(request.url);
    response.writeHead(status, query.has("wait") ? { "Retry-After": query.get("wait") } : {}).end();
  }),
);
afterAll(target.stop);

/** One wait of each cause, each of that many minutes, and the minutes at which its requests must leave. */
function workloadOf([window, hold, retry, pause, probe, cron]: number[]) {
  const seconds = (minutes) => minutes * 60;
  return {
    window: {
      policy: { throughput: { [`${window}m`]: 1 } },
      count: 4,
      at: [0, window, 2 * window, 3 * window],
    },
    hold: { policy: { on429: "hold" }, query: `status=429&wait=${seconds(hold)}`, at: [0, hold] },
    retry: {
      policy: { retryStrategy: "fixed", retryInitialDelaySeconds: seconds(retry), retryMaxAttempts: 2 },
      query: "status=500",
      at: [0, retry],
    },
    pause: { pauseUntil: new Date(START + pause * MINUTE_MS), at: [pause] },
    breaker: {
      policy: {
        retryStrategy: "fixed",
        retryInitialDelaySeconds: 1,
        retryMaxAttempts: 2,
        breakerFailures: 1,
        breakerProbeSeconds: seconds(probe),
      },
      query: "status=500",
      at: [0, probe],
    },
    cron: { scheduledAt: `cron(${10 + cron} * * * *)`, at: [cron, cron + 60] },
  };
}

/** By tag, the minutes at which requests left. The clock ticks while they are in flight, so seconds differ. */
async function run(workload, stops: number[]) {
  seen.clear();
  const { client, advance, stop } = await startDuecall({ now: new Date(START - 10 * MINUTE_MS) });
  try {
    for (const [
      tag,
      { policy, pauseUntil, count = 1, query = "", scheduledAt = new Date(START) },
    ] of Object.entries(workload)) {
      if (policy) await client.policies.put({ tag, ...policy });
      if (pauseUntil) await client.pauses.put({ tag, until: pauseUntil });
      await client.bulk(
        Array(count).fill({ url: `${target.url}/${tag}?${query}`, scheduledAt, tags: [tag] }),
      );
    }
    // Half a minute off, so that no stop is already past when its turn comes.
    for (const minute of [...stops, MINUTES]) await advance(new Date(START + (minute - 0.5) * MINUTE_MS));
    const minutes = {};
    for (const tag of Object.keys(workload)) {
      const executions = (await all(client.executions.list({ tag }))).reverse();
      minutes[tag] = executions.map(({ startedAt }) =>
        Math.floor((Date.parse(startedAt) - START) / MINUTE_MS),
      );
    }
    return minutes;
  } finally {
    await stop();
  }
}

test(
  "a workload gives the same requests at the same times whether the clock moves in one step or in many",
  { timeout: 300_000 },
  () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.integer({ min: 1, max: 35 }), { minLength: 6, maxLength: 6 }),
        fc.uniqueArray(fc.integer({ min: 1, max: MINUTES - 1 }), { minLength: 5, maxLength: 15 }),
        async (waits, stops) => {
          const workload = workloadOf(waits);
          const expected = Object.fromEntries(Object.entries(workload).map(([tag, { at }]) => [tag, at]));
          expect(await run(workload, [])).toEqual(expected);
          expect(
            await run(
              workload,
              stops.toSorted((a, b) => a - b),
            ),
          ).toEqual(expected);
        },
      ),
      {
        seed: 1,
        numRuns: 2,
        endOnFailure: true,
        examples: [
          [
            [5, 4, 3, 7, 6, 20],
            [2, 5, 6, 30, 60],
          ],
        ],
      },
    ),
);
