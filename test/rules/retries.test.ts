import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { judgeAttempt } from "../../shared/model/judge-attempt.ts";
import { retryDelaySeconds } from "../../shared/rules/retries.ts";
import { SEED } from "./fixtures.ts";

const ENDED_AT = Date.parse("2030-01-05T12:00:00Z");
const YEAR_SECONDS = 365 * 86_400;
const RETRY = { strategy: "exponential", initialDelaySeconds: 10, jitter: false, on: "5xx_and_network" };

/** Seconds until the next attempt, or "dead". */
function waitAfter(settings, { attemptNumber = 1, responseStatus, retryAfter, headers, ...terms } = {}) {
  const retry = settings && { ...RETRY, ...settings };
  const response = responseStatus && {
    status: responseStatus,
    headers: headers ?? { "retry-after": retryAfter },
  };
  const { at } = judgeAttempt({
    retry,
    countedNumber: attemptNumber,
    response,
    endedAt: ENDED_AT,
    randomFraction: 0.5,
    ...terms,
  });
  return at === undefined ? "dead" : (at - ENDED_AT) / 1000;
}

describe("a failed attempt", () => {
  it("is a dead letter without a retry policy, whatever Retry-After says", () => {
    expect(waitAfter(undefined, { responseStatus: 503, retryAfter: "5" })).toBe("dead");
  });

  it.each([
    [{ maxAttempts: 5 }, [10, 20, 40, 80, "dead", "dead"]],
    [
      { initialDelaySeconds: 30, maxDelaySeconds: 3600, maxAttempts: 8 },
      [30, 60, 120, 240, 480, 960, 1920, "dead"],
    ],
    [{ maxDelaySeconds: 100, maxAttempts: 3, jitter: true }, [10, 20, "dead"]],
    [{ maxDelaySeconds: 25 }, [10, 20, 25, 25]],
    [{ strategy: "fixed", maxDelaySeconds: 5 }, [10, 10, 10]],
    [{ initialDelaySeconds: 0.4 }, [0, 1, 2, 3]],
    [{ maxAttempts: 1 }, ["dead"]],
  ])("under %j waits %j", (settings, waits) => {
    expect(waits.map((_, index) => waitAfter(settings, { attemptNumber: index + 1 }))).toEqual(waits);
  });

  it.each([
    ["network_only", [undefined]],
    ["5xx_and_network", [undefined, 429, 500, 599]],
    ["transient", [undefined, 408, 429, 500, 599]],
    ["non_2xx", [undefined, 301, 404, 408, 429, 500, 599, 600]],
  ])("under %s is retried for %j", (on, retried) => {
    const statuses = [undefined, 301, 404, 408, 429, 500, 599, 600];
    expect(statuses.filter((responseStatus) => waitAfter({ on }, { responseStatus }) !== "dead")).toEqual(
      retried,
    );
  });

  it.each([
    ["network_only", "dead"],
    ["5xx_and_network", "dead"],
    ["transient", 10],
    ["non_2xx", 10],
  ])("with a 429 that is left to %s waits %j", (on, wait) => {
    expect(waitAfter({ on, on429: "fail" }, { responseStatus: 429 })).toBe(wait);
  });
});

describe("a retry's delay", () => {
  it("is jittered from half to one and a half times, after the cap", () => {
    const retry = { ...RETRY, maxDelaySeconds: 100, jitter: true };
    expect([0, 0.5, 0.9999].map((fraction) => retryDelaySeconds(retry, 9, fraction))).toEqual([50, 100, 150]);
  });

  it("stops doubling at 365 days", () => {
    expect(retryDelaySeconds(RETRY, 5000, 0)).toBe(YEAR_SECONDS);
    expect(retryDelaySeconds({ ...RETRY, initialDelaySeconds: 0 }, 5000, 0)).toBe(0);
  });

  it("is whole seconds up to 365 days, and never shrinks as attempts fail", () => {
    const seconds = fc.double({ min: 0, noNaN: true, noDefaultInfinity: true });
    const settings = fc.record({
      strategy: fc.constantFrom("fixed", "exponential"),
      initialDelaySeconds: fc.oneof(seconds, fc.nat(100)),
      maxDelaySeconds: fc.option(seconds, { nil: undefined }),
      jitter: fc.boolean(),
    });
    const property = fc.property(settings, fc.nat(2000), fc.nat(99), (retry, failures, percent) => {
      const [delay, next] = [1, 2].map((more) => retryDelaySeconds(retry, failures + more, percent / 100));
      return Number.isInteger(delay) && delay >= 0 && delay <= next && next <= YEAR_SECONDS;
    });
    fc.assert(property, { seed: SEED, numRuns: 2000 });
  });
});

describe("Retry-After", () => {
  afterEach(() => vi.unstubAllEnvs());

  it.each([
    [" 120 ", 120],
    ["3", 10],
    ["20.1", 21],
    ["9".repeat(400), 86_400],
    ["Sat, 05 Jan 2030 12:02:00 GMT", 120],
    ["Saturday, 05-Jan-30 12:02:00 GMT", 120],
    ["Sat Jan  5 12:02:00 2030", 120],
    ["Fri, 04 Jan 2030 12:02:00 GMT", 10],
    ["Sun, 05 Jan 2031 12:00:00 GMT", 86_400],
    ["Sat, 99 Jan 2030 12:02:00 GMT", 10],
    ["300, 300", 300],
    ["30,300, soon", 300],
    ["Sat, 05 Jan 2030 12:02:00 GMT, Sat, 05 Jan 2030 12:03:00 GMT", 180],
    ["300, Saturday, 05-Jan-30 12:02:00 GMT", 300],
    ["-60", 10],
    ["1e3", 10],
    ["maybe 2031", 10],
    ["", 10],
  ])("of %j makes a 10 s delay %d s, in any zone of the host", (retryAfter, seconds) => {
    vi.stubEnv("TZ", "Asia/Tokyo");
    expect(waitAfter({}, { responseStatus: 503, retryAfter })).toBe(seconds);
  });

  it("does not make a status retryable", () => {
    expect(waitAfter({}, { responseStatus: 404, retryAfter: "5" })).toBe("dead");
  });
});

describe("a rate limit's headers", () => {
  const UNIX = ENDED_AT / 1000;

  it.each([
    [429, { "retry-after-ms": "20500", "retry-after": "60" }, 20.5],
    [429, { "retry-after-ms": "soon", "retry-after": "60", "x-ratelimit-reset": "90" }, 60],
    [429, { "x-ratelimit-reset": "90", "ratelimit-reset": "30" }, 90],
    [429, { "ratelimit-reset": "30" }, 30],
    [429, { "x-ratelimit-reset": `${UNIX + 600}` }, 600],
    [429, { "x-ratelimit-reset": `${UNIX + 20}.25` }, 20.25],
    [429, { "x-ratelimit-reset": `${ENDED_AT + 45_000}` }, 45],
    [429, { "x-ratelimit-reset": `${UNIX - 5}` }, 10],
    [429, { "x-ratelimit-reset": `${UNIX + 1e6}` }, 86_400],
    [500, { "x-ratelimit-reset": "90", "x-ratelimit-remaining": "0" }, 10],
    [403, { "x-ratelimit-reset": `${UNIX + 600}`, "x-ratelimit-remaining": "0" }, 600],
    [403, { "retry-after": "60" }, 60],
    [403, { "x-ratelimit-reset": `${UNIX + 600}`, "x-ratelimit-remaining": "4990" }, "dead"],
    [403, {}, "dead"],
  ])("on a %d with %j make a 10 s delay %j", (responseStatus, headers, wait) => {
    expect(waitAfter({}, { responseStatus, headers })).toBe(wait);
  });

  it("leave a 403 to on429, as they do a 429", () => {
    expect(waitAfter({ on429: "fail" }, { responseStatus: 403, retryAfter: "60" })).toBe("dead");
  });
});

it.each([
  [{ "duecall-retry": "false" }, "dead"],
  [{ "duecall-retry": " False" }, "dead"],
  [{ "webhook-delivery": "abort-message" }, "dead"],
  [{ "duecall-retry": "true" }, 10],
])("a failure with %j waits %j", (headers, wait) => {
  expect(waitAfter({}, { responseStatus: 500, headers })).toBe(wait);
});
