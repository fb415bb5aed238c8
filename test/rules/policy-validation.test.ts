import * as v from "valibot";
import { describe, expect, it } from "vitest";
import {
  applyPolicyChange,
  PolicyBodySchema,
  validateNewPolicy,
} from "../../shared/rules/policy-validation.ts";
import { refusalOf, storedPolicy } from "./fixtures.ts";

const NEEDS_A_SETTING =
  "At least one of throughput, concurrency, timeout, or retry strategy must be specified";
const NEEDS_A_DELAY =
  "retryInitialDelaySeconds is required (≥0) when retryStrategy is 'fixed' or 'exponential'";
const EMAILS = {
  tag: "emails",
  throughput: { "1s": 5 },
  maxConcurrent: 2,
  retryStrategy: "exponential",
  retryInitialDelaySeconds: 10,
  retryMaxAttempts: 5,
};

const windows = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`${i + 1}s`, 1]));
const refusalOfNew = (body) => refusalOf(() => validateNewPolicy({ tag: "t", ...body }));

describe("a policy's body", () => {
  it.each([
    ...["tag", "retryStrategy", "retryJitter", "retryOn", "on429"].map((field) => [field, null]),
    ["maxConcurency", 2],
    ["maxConcurrent", "2"],
    ["retryOn", "4xx"],
    ["on429", "ignore"],
    ["throughput", 5],
    ["throughput", []],
    ["throughput", { "1s": "5" }],
    ["throughput", { constructor: 5 }],
  ])("is malformed when %s is %j", (field, value) => {
    expect(v.safeParse(PolicyBodySchema, { [field]: value }).issues?.[0].path[0].key).toBe(field);
  });

  it("may be a policy sent back whole, whose read-only fields are ignored", () => {
    const body = v.parse(PolicyBodySchema, storedPolicy(EMAILS));
    expect(validateNewPolicy(body)).toStrictEqual(validateNewPolicy(EMAILS));
  });
});

describe("a new policy", () => {
  it("takes defaults for what it leaves out", () => {
    expect(validateNewPolicy(EMAILS)).toStrictEqual({
      ...EMAILS,
      requestTimeoutSeconds: null,
      retryMaxDelaySeconds: null,
      retryJitter: false,
      retryOn: "5xx_and_network",
      on429: "retry",
      on410: null,
      weightFrom: null,
      retryDelaysSeconds: null,
      breakerFailures: null,
      breakerProbeSeconds: null,
      fairBy: null,
      hours: null,
      ordered: false,
    });
  });

  it.each([
    { throughput: { "30d": 1, "720h": 0, "3d": 0.1, "1s": 2.5 } },
    { throughput: windows(8) },
    { maxConcurrent: 1, tag: "customer:*" },
    { maxConcurrent: 1, tag: "*" },
    { requestTimeoutSeconds: 1 },
    { requestTimeoutSeconds: 3600 },
    { retryStrategy: "fixed", retryInitialDelaySeconds: 0 },
    { retryStrategy: "fixed", retryInitialDelaySeconds: 1e18 },
    { maxConcurrent: 1, retryStrategy: "none", retryMaxAttempts: 3, retryJitter: true },
  ])("keeps %j", (body) => {
    expect(validateNewPolicy({ tag: "t", ...body })).toMatchObject(body);
  });

  it.each([
    [{}, NEEDS_A_SETTING],
    [{ throughput: {}, retryStrategy: "none" }, NEEDS_A_SETTING],
    [{ retryMaxAttempts: 3, retryJitter: true, retryOn: "non_2xx", on429: "fail" }, NEEDS_A_SETTING],
    [{ tag: undefined, maxConcurrent: 1 }, "tag is required"],
    [{ throughput: windows(9) }, "throughput can have at most 8 windows"],
    [{ throughput: { "1s": -1 } }, 'throughput rate for "1s" must be ≥ 0'],
    [{ throughput: { "1s": Infinity } }, 'throughput rate for "1s" must be a finite number'],
    [{ throughput: { "31d": 1 } }, 'throughput window "31d" must be ≤ 30 days'],
    [
      { throughput: { "1d": 0.03 } },
      'throughput window "1d" must be ≤ 30 days after stretching for the rate 0.03',
    ],
    [{ maxConcurrent: 0 }, "maxConcurrent must be ≥ 1"],
    [{ maxConcurrent: 1.5 }, "maxConcurrent must be a whole number"],
    [{ requestTimeoutSeconds: 0 }, "requestTimeoutSeconds must be between 1 and 3600"],
    [{ requestTimeoutSeconds: 3601 }, "requestTimeoutSeconds must be between 1 and 3600"],
    [{ retryMaxAttempts: 0 }, "retryMaxAttempts must be ≥ 1"],
    [{ retryStrategy: "fixed" }, NEEDS_A_DELAY],
    [{ retryStrategy: "exponential", retryInitialDelaySeconds: -1 }, NEEDS_A_DELAY],
    [{ retryInitialDelaySeconds: -1 }, "retryInitialDelaySeconds must be ≥ 0"],
    [{ retryMaxDelaySeconds: -1 }, "retryMaxDelaySeconds must be ≥ 0"],
  ])("is refused for %j", (body, message) => {
    expect(refusalOfNew(body)).toBe(message);
  });

  it.each(["01s", "0s", "1w", "1month", "1M", "1.5h", "s", "10"])("is refused for the window %j", (name) => {
    expect(refusalOfNew({ throughput: { [name]: 1 } })).toContain(`window "${name}" must be a whole number`);
  });

  it.each(["a b", "a,b", "*a", "a**", "x".repeat(65)])("is refused for the tag %j", (tag) => {
    expect(refusalOfNew({ tag, maxConcurrent: 1 })).toMatch(/^tag must be 1 to 64/);
  });

  it("reports the first of several faults, in a fixed order", () => {
    const faults = Object.entries({
      tag: "a b",
      throughput: { "1w": 1 },
      maxConcurrent: 0,
      requestTimeoutSeconds: 0,
      retryMaxAttempts: 0,
      retryInitialDelaySeconds: -1,
      retryMaxDelaySeconds: -1,
    });
    const reported = faults.map((_, i) => refusalOfNew(Object.fromEntries(faults.slice(i).reverse())));
    expect(reported.map((message) => message.split(" ")[0])).toEqual(faults.map(([field]) => field));
  });
});

describe("a change to a policy", () => {
  const current = validateNewPolicy(EMAILS);

  it.each([
    {},
    { maxConcurrent: null, requestTimeoutSeconds: 30 },
    { tag: "mail" },
    { retryStrategy: "fixed" },
  ])("of %j keeps every other setting", (body) => {
    expect(applyPolicyChange(current, body)).toStrictEqual({ ...current, ...body });
  });

  it("may clear every setting", () => {
    const cleared = { maxConcurrent: null, retryStrategy: "none", retryInitialDelaySeconds: null };
    const changed = applyPolicyChange(current, { ...cleared, throughput: {} });
    expect(changed).toStrictEqual({ ...current, ...cleared, throughput: null });
  });

  it("can't leave retries without a delay", () => {
    const withoutDelay = validateNewPolicy({ tag: "t", maxConcurrent: 1 });
    expect(refusalOf(() => applyPolicyChange(withoutDelay, { retryStrategy: "fixed" }))).toBe(NEEDS_A_DELAY);
    expect(refusalOf(() => applyPolicyChange(current, { retryInitialDelaySeconds: null }))).toBe(
      NEEDS_A_DELAY,
    );
  });
});
