import { describe, expect, test } from "vitest";
import { createWorld, HOUR, MINUTE, ok, SECOND } from "../support/world.ts";

const FIXED = { retryStrategy: "fixed", retryInitialDelaySeconds: 7 };
const list = (...retryDelaysSeconds: number[]) => ({ retryStrategy: "list", retryDelaysSeconds });

/** The seconds between the attempts of a trigger that always fails, with a tag for each policy. */
async function waitsOf(own: object, policies: object[] = [], status = 500) {
  const world = await createWorld({ sweeper: "off" });
  const tags = policies.map((_, n) => `t${n}`);
  for (const [n, tag] of tags.entries()) await world.putPolicy({ tag, ...policies[n] });
  world.target.respond({ status, latencyMs: 0 });
  const [{ triggerId }] = await world.bulk([{ tags, ...own }]);
  await world.advance(HOUR);
  expect((await world.trigger(triggerId)).outcome).toBe("failed");
  const { arrivals } = world.target;
  return arrivals.slice(1).map(({ at }, n) => Math.round((at - arrivals[n].at) / SECOND));
}

describe("retries", () => {
  test.each([
    [{ retryDelaysSeconds: [5, 30, 2] }, [], [5, 30, 2]],
    [{ retryDelaysSeconds: [5, 30], retryMaxAttempts: 5 }, [], [5, 30, 30, 30]],
    [{ retryDelaysSeconds: [5, 30], retryMaxAttempts: 2 }, [], [5]],
    [{ retryDelaysSeconds: [5, 30] }, [{ ...FIXED, retryMaxAttempts: 1, retryJitter: true }], [5, 30]],
    [{ retryMaxAttempts: 3 }, [{ ...FIXED, retryMaxAttempts: 2 }], [7, 7]],
    [{ retryMaxAttempts: 1 }, [FIXED], []],
    [{ retryMaxAttempts: 4 }, [list(3, 9)], [3, 9, 9]],
    [{ retryOn: "network_only" }, [FIXED], []],
    [{ retryOn: "non_2xx" }, [], []],
    [{}, [list(3, 9)], [3, 9]],
    [{}, [{ ...list(3, 9), retryMaxAttempts: 4 }], [3, 9, 9]],
    [{}, [list(3, 9), { ...FIXED, retryStrategy: "exponential" }], [3, 9]],
    [{}, [list(3, 9), list(5, 6, 7)], [5, 9]],
  ])("of %j under %j wait %j", async (own, policies, waits) => {
    expect(await waitsOf(own, policies)).toEqual(waits);
  });

  test("that only a count turns on double from 10 s, with jitter", async () => {
    const factors = (await waitsOf({ retryMaxAttempts: 5 })).map((wait, n) => wait / (10 * 2 ** n));
    expect(factors.map((factor) => factor >= 0.5 && factor <= 1.5)).toEqual(Array(4).fill(true));
    expect(new Set(factors).size).toBeGreaterThan(1);
  });

  test("cover what the trigger's own retryOn says, and heed a tag's on429", async () => {
    expect(await waitsOf({ retryMaxAttempts: 2, retryOn: "non_2xx" }, [FIXED], 404)).toEqual([7]);
    expect(await waitsOf({ retryDelaysSeconds: [5] }, [], 404)).toEqual([]);
    expect(await waitsOf({ retryDelaysSeconds: [5] }, [{ maxConcurrent: 1, on429: "fail" }], 429)).toEqual(
      [],
    );
  });

  test.each([
    [{ retryStrategy: "list" }, /is required/],
    [list(), /1 to 50/],
    [list(...Array(51).fill(1)), /1 to 50/],
    [list(-1), /seconds from 0/],
  ])("of the policy %j are refused", async (policy, message) => {
    const world = await createWorld();
    const { status, body } = await world.api("POST", "/tag-policies", { json: { tag: "t", ...policy } });
    expect([status, body.field, body.message]).toEqual([
      400,
      expect.stringMatching(/^retryDelaysSeconds/),
      expect.stringMatching(message),
    ]);
  });
});

describe("a trigger's own timeout", () => {
  test.each([
    ["5s", "Request timed out after 5s"],
    ["2m", null],
  ])("of %s outranks its tag's", async (timeout, lastError) => {
    const world = await createWorld();
    await world.putPolicy({ tag: "t", requestTimeoutSeconds: 30 });
    world.target.respond({ latencyMs: MINUTE });
    const { triggerId } = await world.schedule({ tags: "t", headers: { "ttr-timeout": timeout } });
    await world.advance(2 * MINUTE);
    expect(await world.trigger(triggerId)).toMatchObject({ status: "completed", lastError });
  });

  test("takes it to the long lane, also from a line, and keeps its slot all that time", async () => {
    const world = await createWorld();
    await world.putPolicy({ tag: "t", maxConcurrent: 1 });
    world.target.on("/long", { latencyMs: 20 * MINUTE });
    world.target.on("/short", { latencyMs: 3 * MINUTE });
    for (const url of ["/short", "/long", "/short"]) {
      await world.schedule({ url, tags: "t", headers: url === "/long" ? { "ttr-timeout": "30m" } : {} });
      await world.advance(MINUTE);
    }
    await world.advance(30 * MINUTE);
    const { arrivals } = world.target;
    expect(arrivals.map(({ path, status, inFlight }) => [path, status, inFlight])).toEqual(
      ["/short", "/long", "/short"].map((path) => [path, 200, 1]),
    );
  });

  test("reaches the instances of a cron that is edited", async () => {
    const world = await createWorld();
    const { triggerId } = await world.schedule({ at: "cron(* * * * *)" });
    await ok(world.api("PATCH", `/triggers/${triggerId}`, { json: { requestTimeoutSeconds: 12 } }));
    await world.advance(150 * SECOND);
    expect(world.target.arrivals.map(({ timeoutSeconds }) => timeoutSeconds)).toEqual([12, 12]);
  });
});
