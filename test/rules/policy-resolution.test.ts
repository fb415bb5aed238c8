import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { attemptSettings } from "../../shared/rules/attempt-settings.ts";
import { indexPolicies, limitsOf, policyCovers, policyOf } from "../../shared/rules/policy-resolution.ts";
import { SEED, storedPolicy } from "./fixtures.ts";

const indexOf = (...bodies) => indexPolicies(bodies.map(storedPolicy));
const FIXED = { retryStrategy: "fixed", retryInitialDelaySeconds: 10 };

describe("a tag's limits", () => {
  it.each([
    ["1s", 5, 1000, 5],
    ["1h", 1000, 3_600_000, 1000],
    ["2m", 2.5, 120_000, 2],
    ["1s", 0.5, 2000, 1],
    ["1s", 0.3, 3334, 1],
    ["21s", 0.7, 30_000, 1],
    ["30d", 1, 2_592_000_000, 1],
    ["1s", 0, 1000, 0],
  ])("read %s at the rate %d as %d ms that allow %d", (name, rate, lengthMs, limit) => {
    const index = indexOf({ tag: "t", throughput: { [name]: rate } });
    expect(limitsOf(index, "t")).toStrictEqual({ windows: [{ name, lengthMs, limit }] });
  });

  it("may be a cap alone", () => {
    expect(limitsOf(indexOf({ tag: "t", maxConcurrent: 2 }), "t")).toEqual({ windows: [], maxConcurrent: 2 });
  });

  it("are none without a throughput or a cap", () => {
    const index = indexOf({ tag: "t", requestTimeoutSeconds: 5, ...FIXED });
    expect([limitsOf(index, "t"), limitsOf(index, "other")]).toEqual([undefined, undefined]);
  });
});

describe("a pattern policy", () => {
  const index = indexOf(
    { tag: "customer:*", throughput: { "1s": 5, "1h": 99 }, maxConcurrent: 2, ...FIXED, retryMaxAttempts: 3 },
    { tag: "customer:eu:*", requestTimeoutSeconds: 9 },
    { tag: "customer:big", throughput: { "1s": 50 }, retryJitter: true },
    { tag: "customer:slow", retryStrategy: "exponential", retryInitialDelaySeconds: 60 },
  );

  it("gives way to an exact policy setting by setting", () => {
    expect(policyOf(index, "customer:big")).toEqual({
      ...policyOf(index, "customer:1"),
      id: "id of customer:big",
      tag: "customer:big",
      throughput: { "1s": 50 },
    });
  });

  it("gives up its retries as a whole", () => {
    expect(policyOf(index, "customer:slow")).toMatchObject({
      maxConcurrent: 2,
      retryInitialDelaySeconds: 60,
      retryMaxAttempts: null,
    });
  });

  it("takes what it leaves open from shorter patterns", () => {
    expect(policyOf(index, "customer:eu:1")).toEqual({
      ...policyOf(index, "customer:1"),
      id: "id of customer:eu:*",
      tag: "customer:eu:*",
      requestTimeoutSeconds: 9,
    });
  });

  it("gives each setting from the most specific policy that sets it", () => {
    const layers = ["abc", "abc*", "ab*", "a*", "*"];
    const settings = fc.record(
      { maxConcurrent: fc.integer({ min: 1, max: 99 }), on429: fc.constant("fail") },
      { requiredKeys: [] },
    );
    const property = fc.property(fc.array(settings, { minLength: 5, maxLength: 5 }), (bodies) => {
      const stacked = indexOf(...bodies.map((body, i) => ({ tag: layers[i], ...FIXED, ...body })).reverse());
      const expected = Object.assign({ maxConcurrent: null, on429: "retry" }, ...bodies.toReversed());
      expect(policyOf(stacked, "abc")).toMatchObject(expected);
    });
    fc.assert(property, { seed: SEED });
  });

  it("is found as a scan for the longest covering one would find it", () => {
    const text = (minLength) => fc.string({ unit: fc.constantFrom("a", "A", ":"), minLength, maxLength: 3 });
    const policyTags = fc.uniqueArray(
      fc.oneof(
        text(1),
        text(0).map((prefix) => `${prefix}*`),
      ),
    );
    const property = fc.property(policyTags, text(1), (tags, tag) => {
      const covering = tags.filter((each) => new RegExp(`^${each.replace("*", ".*")}$`).test(tag));
      const expected = covering.includes(tag) ? tag : covering.toSorted((a, b) => b.length - a.length)[0];
      const found = policyOf(indexOf(...tags.map((each) => ({ tag: each, maxConcurrent: 1 }))), tag);
      expect(found?.tag).toBe(expected);
      expect(tags.filter((each) => policyCovers(each, tag))).toEqual(covering);
    });
    fc.assert(property, { seed: SEED, numRuns: 500 });
  });
});

describe("an attempt with several tags", () => {
  const index = indexOf(
    { tag: "a", ...FIXED, retryMaxDelaySeconds: 100, retryMaxAttempts: 5, retryOn: "non_2xx" },
    {
      tag: "b",
      retryStrategy: "exponential",
      retryInitialDelaySeconds: 2,
      retryMaxDelaySeconds: 50,
      retryMaxAttempts: 3,
      retryJitter: true,
    },
    { tag: "endless", ...FIXED, retryOn: "transient" },
    { tag: "network", ...FIXED, retryOn: "network_only" },
    {
      tag: "quick",
      requestTimeoutSeconds: 30,
      retryMaxAttempts: 1,
      retryJitter: true,
      retryOn: "network_only",
    },
    { tag: "slow", requestTimeoutSeconds: 900 },
  );

  it("waits 300 s and is not retried when no tag has a policy", () => {
    expect(attemptSettings(index, ["other"])).toStrictEqual({ timeoutSeconds: 300 });
  });

  it("takes the shortest timeout that is set, even if longer than the default", () => {
    expect(attemptSettings(index, ["slow", "quick"]).timeoutSeconds).toBe(30);
    expect(attemptSettings(index, ["a", "slow", "other"]).timeoutSeconds).toBe(900);
  });

  it.each(["a,b", "b,a"])("merges the retries of %s", (tags) => {
    expect(attemptSettings(index, tags.split(",")).retry).toStrictEqual({
      strategy: "exponential",
      initialDelaySeconds: 10,
      maxDelaySeconds: 100,
      maxAttempts: 3,
      jitter: true,
      on: "5xx_and_network",
    });
  });

  it("takes no retry field from a tag that does not retry", () => {
    expect(attemptSettings(index, ["quick", "a"]).retry).toEqual(attemptSettings(index, ["a"]).retry);
  });

  it("has unlimited attempts and delays only if no tag limits them", () => {
    expect(attemptSettings(index, ["endless", "a"]).retry).toMatchObject({
      maxAttempts: 5,
      maxDelaySeconds: 100,
    });
    expect(attemptSettings(index, ["endless", "network"]).retry).toStrictEqual({
      strategy: "fixed",
      initialDelaySeconds: 10,
      jitter: false,
      on: "network_only",
    });
  });

  it("leaves a 429 to retryOn if any tag says so, with retries of its own or not", () => {
    const strict = indexOf({ tag: "a", ...FIXED }, { tag: "b", maxConcurrent: 1, on429: "fail" });
    expect(attemptSettings(strict, ["a"]).retry.on429).toBeUndefined();
    expect(attemptSettings(strict, ["a", "b"]).retry.on429).toBe("fail");
  });

  it("ranks transient between non_2xx and 5xx_and_network", () => {
    expect(attemptSettings(index, ["a", "endless"]).retry.on).toBe("transient");
    expect(attemptSettings(index, ["endless", "b"]).retry.on).toBe("5xx_and_network");
  });
});
