import fc from "fast-check";
import { expect, test } from "vitest";
import { axisTop } from "../../functions/dashboard/pages/overview/chart-scale.ts";
import { retriesInWords, windowInWords } from "../../functions/dashboard/pages/policies/policy-words.ts";
import { emptyDraft, itemOf } from "../../functions/dashboard/pages/schedule/request-draft.ts";
import { cronInWords } from "../../functions/dashboard/pages/text/cron-words.ts";
import { problemIn } from "../../functions/dashboard/pages/text/problems.ts";
import { formatMs, formatRelative } from "../../functions/dashboard/pages/text/quantities.ts";
import { DuecallError } from "../../lib/client/index.ts";
import { POLICY_DEFAULTS } from "../../shared/rules/policy-fields.ts";

test.each([
  [0, "0 ms"],
  [999, "999 ms"],
  [1249, "1.2 s"],
  [59_990, "1 min"],
  [90_000, "1 min 30 s"],
  [3_601_000, "1 h"],
  [400 * 86_400_000, "400 d"],
])("%d ms reads %s", (ms, text) => {
  expect(formatMs(ms)).toBe(text);
});

test.each([
  [400, "now"],
  [-59_000, "59 s ago"],
  [330_000, "in 5 min"],
  [-7_140_000, "1 h 59 min ago"],
])("a time %d ms from now reads %s", (ms, text) => {
  expect(formatRelative(1e12 + ms, 1e12)).toBe(text);
});

test("a chart's axis holds its largest value, uses at least half its height and has a whole middle", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e9 }), (value) => {
      const top = axisTop(value);
      expect(top >= value && top <= 2 * value && top % 2 === 0).toBe(true);
    }),
    { seed: 1 },
  );
});

test("the schedule form reads headers and crons as people paste them", () => {
  const headers = "\n Content-Type :application/json\r\nX-When: 09:00\n";
  expect(
    itemOf({ ...emptyDraft("UTC"), headers, when: "cron", cron: " Cron( 0 9 * * *) " }, "UTC"),
  ).toMatchObject({
    headers: { "Content-Type": "application/json", "X-When": "09:00" },
    scheduledAt: "cron( 0 9 * * *)",
  });
});

test.each([
  ["A: 1\nno colon", "line 2"],
  ["A: 1\na: 2", "a twice"],
  ["A: 1\nttr-forward-a: 2", "twice"],
  ["A b: 1", "line 1"],
  ["A: 5 €", "Latin-1"],
  ["HOST: example.com", "can't include HOST"],
])("the headers %j are refused, not partly sent", (headers, cause) => {
  expect(() => itemOf({ ...emptyDraft("UTC"), headers }, "UTC")).toThrow(cause);
});

test.each([
  ["callbackUrl", "callbackUrl must be absolute", "callbackUrl", "Callback URL must be absolute"],
  ["set.url", "set.url is not a url", "url", "URL is not a url"],
  ["oauth2.tokenUrl", "oauth2.tokenUrl must be https", "tokenUrl", "Token URL must be https"],
  ["tags", 'tags has an invalid tag "a customKey"', "tags", 'Tags has an invalid tag "a customKey"'],
  [undefined, "Give maxConcurrent or on429", undefined, "Give Requests in flight at once or On a 429"],
  ["constructor", "constructor is odd", undefined, "constructor is odd"],
])("a refusal about %s is worded with the form's labels", (apiField, message, field, text) => {
  expect(problemIn(new DuecallError("BadRequest", message, { field: apiField }))).toEqual({ field, text });
});

test.each([
  ["*/15 * * * *", "Every 15 minutes"],
  ["*/45 * * * *", "At 0 and 45 minutes past the hour"],
  ["0 */7 * * *", "At 00:00, 07:00, 14:00 and 21:00"],
  ["*/40 * * * * *", "At 0 and 40 seconds past the minute"],
  ["0 0 */10 * *", "At 00:00, on day 1, 11, 21, and 31 of the month"],
  ["0 0 * * */3", "At 00:00, only on Sunday, Wednesday, and Saturday"],
  ["0 0 13 * +FRI", "At 00:00, on day 13 of the month, only on Friday"],
  ["CRON_TZ=Asia/Tokyo @midnight", "At 00:00"],
  ["61 * * * *", undefined],
])("the cron %s reads %s", (cron, words) => {
  expect(cronInWords(cron)).toBe(words);
});

test.each([
  [2.9, "2 per 1s"],
  [0.25, "1 per 4 s"],
  [0, "0 per 1s"],
])("a rate of %d a second reads %s", (rate, words) => {
  expect(windowInWords("1s", rate)).toBe(words);
});

test.each([
  ["exponential", 0, null, "At once"],
  ["fixed", 0.4, null, "At once"],
  ["exponential", 0.4, null, "After 0 s, 1 s, 2 s and so on"],
  ["exponential", 120, 60, "Every 1 min"],
  ["exponential", 10, 0, "At once"],
  ["fixed", 120, 60, "Every 2 min"],
  ["exponential", 10, 60, "Doubling from 10 s"],
] as const)("%s retries from %d s up to %s read %s", (retryStrategy, first, longest, words) => {
  const retries = { retryStrategy, retryInitialDelaySeconds: first, retryMaxDelaySeconds: longest };
  expect(retriesInWords({ tag: "a", ...POLICY_DEFAULTS, ...retries })).toBe(`${words}, no end`);
});
