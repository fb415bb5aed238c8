import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { emptyGate, withRefund, withStarts } from "../../shared/model/gate.ts";
import { parseWeightSource, weightIn } from "../../shared/rules/weight-source.ts";
import { sum } from "../../shared/runtime/collections.ts";
import { competingWorld, expectCompetition, scheduleEach, secondsAfter } from "../limits/competing.ts";
import { SEED } from "../rules/fixtures.ts";
import { MINUTE, SECOND } from "../support/world.ts";

const usage = (tokens: unknown, text = "") => JSON.stringify({ text, usage: { total_tokens: tokens } });
const estimated = (weight: number, more = {}) => ({ tags: "llm", weights: `llm=${weight}`, ...more });

async function weighing(throughput: object, weightFrom = "body:usage.total_tokens") {
  const world = await competingWorld();
  await world.putPolicy({ tag: "llm", throughput, weightFrom });
  return world;
}

test("with estimates five times too high, over 90 % of the quota is used, and no window is exceeded", async () => {
  const QUOTA = 30_000;
  const world = await weighing({ "1m": QUOTA });
  const realOf = ({ url }) => Number(url.split("/").at(-1));
  world.target.respond((request) => ({ body: usage(realOf(request)), latencyMs: 200 + realOf(request) }));
  await scheduleEach(world, 230, (n) => {
    const real = 200 + ((n * 137) % 400);
    return estimated(5 * real, { url: `/${real}`, at: world.start + 20 * SECOND });
  });
  await world.advanceTo(world.start + 20 * SECOND + 3 * MINUTE - 1);
  expectCompetition(world);

  const { arrivals } = world.target;
  const knownAt = (time: number) =>
    sum(
      arrivals
        .filter(({ at }) => at <= time && at > time - MINUTE)
        .map((other) => realOf(other) * (other.endedAt <= time ? 1 : 5)),
    );
  expect(Math.max(...arrivals.map(({ at }) => knownAt(at)))).toBeLessThanOrEqual(QUOTA);
  expect(sum(arrivals.map(realOf)) / (3 * QUOTA)).toBeGreaterThan(0.9);
});

test.each([
  ["the end of a long body", "body:usage.total_tokens", { body: usage(10, "x".repeat(50_000)) }, 3],
  ["a header, before the body", "header:X-Cost", { headers: { "x-cost": "10" }, bodyMs: 9 * SECOND }, 3],
  ["a failure", "body:usage.total_tokens", { status: 400, body: usage(0) }, 3],
  ["nowhere", "body:usage.total_tokens", { body: usage(null) }, 60],
])("a weight from %s decides when the next goes", async (_, weightFrom, answer, seconds) => {
  const world = await weighing({ "1m": 100 }, weightFrom);
  world.target.respond({ ...answer, latencyMs: 3 * SECOND });
  await scheduleEach(world, 2, () => estimated(80));
  await world.advance(2 * MINUTE);
  expect(secondsAfter(world, world.target.arrivals[0].at).map(Math.floor)).toEqual([0, seconds]);
});

test("a weight above the estimate counts from the request's start", async () => {
  const world = await weighing({ "1m": 100 });
  world.target.respond({ body: usage(150), latencyMs: 10 * SECOND });
  await scheduleEach(world, 2, (n) => estimated(1, { at: `now | add ${n * 20}s` }));
  await world.advance(30 * SECOND);
  expect((await world.tag("llm")).windows[0].used).toBe(150);
  await world.advance(MINUTE);
  expect(secondsAfter(world, world.start).map(Math.floor)).toEqual([0, 60]);
});

test("a refund whose write lands unseen is not taken twice", async () => {
  const world = await weighing({ "1m": 1000 });
  world.target.on("/0", { body: usage(10), latencyMs: 3 * SECOND });
  await world.bulk(["/0", "/1"].map((url) => ({ url, tags: ["llm"], weights: { llm: 100 } })));
  await world.advance(2 * SECOND);
  const fault = world.onCall(({ input }) => input.Item?.pk.S.startsWith("G#"), "deny-after");
  await world.advance(20 * SECOND);
  expect([fault.hits > 0, (await world.tag("llm")).windows[0].used]).toEqual([true, 110]);
});

test("refunds and rounding never make any stretch up to now count less than really started in it", () => {
  const request = fc.record({
    gap: fc.nat(400),
    weight: fc.integer({ min: 1, max: 50 }),
    share: fc.nat(100),
    lag: fc.nat(60),
  });
  const property = fc.property(fc.array(request, { minLength: 50, maxLength: 120 }), (requests) => {
    let gate = { ...emptyGate("p", "t"), weighing: { unsealedMs: 8000, shortestWindowMs: 1000 } };
    const real: [number, number][] = [];
    for (const [n, { gap, weight }] of requests.entries()) {
      real.push([(real.at(-1)?.[0] ?? 1000) + gap, weight]);
      gate = withStarts(gate, [[...real[n]]]);
      for (const [earlier, { lag, share }] of requests.slice(0, n + 1).entries()) {
        if (earlier + lag !== n) continue;
        const refund = Math.floor((real[earlier][1] * share) / 100);
        real[earlier][1] -= refund;
        gate = withRefund(gate, [real[earlier][0], refund]);
      }
    }
    const counted = [...gate.sealed.flatMap(({ starts }) => starts), ...gate.recent];
    const since = (starts, time) => sum(starts.filter(([at]) => at >= time).map(([, count]) => count));
    return gate.total === since(counted, 0) && real.every(([at]) => since(counted, at) >= since(real, at));
  });
  fc.assert(property, { seed: SEED, numRuns: 100 });
});

describe("weightFrom", () => {
  const BODY = Buffer.from('\uFEFF{"usage":{"in":3,"out":"4","half":1.5,"less":-1},"list":[{"n":7}]}');

  test.each([
    ["body:usage.in", 3],
    ["body:usage.in+usage.out", 7],
    [" Body: usage.in + body:usage.out + header:X-Cost ", 17],
    ["body:list[0].n + $.list.0.n", 14],
    ["body:usage.in+usage.missing", undefined],
    ["body:usage.half", undefined],
    ["body:usage.less", undefined],
    ["body:usage", undefined],
    ["header:constructor", undefined],
  ])("%j finds %j", (text, weight) => {
    expect(weightIn(parseWeightSource(text), { "x-cost": "10" }, BODY)).toBe(weight);
  });

  test.each(["usage.total_tokens", "body:", "body:a+", "header:a b", "json:a", "body:a..b"])(
    "%j is refused",
    async (weightFrom) => {
      const world = await competingWorld();
      const json = { tag: "t", maxConcurrent: 1, weightFrom };
      const { status, body } = await world.api("POST", "/tag-policies", { json });
      expect([status, body.field]).toEqual([400, "weightFrom"]);
    },
  );
});
