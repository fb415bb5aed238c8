import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRetryExpression } from "../../functions/qstash/publishing/retry-expression.ts";
import { ApiError } from "../../shared/runtime/errors.ts";

const atThirdRetry = (text: string) => parseRetryExpression(text, "it")(2);

test.each([
  ["1000 * (1 + retried)", 3000],
  ["max(10, pow(2, retried) * 100, 3)", 400],
  ["10 - 4 - 3 + 12 / 3 / 2", 5],
  ["-retried * -1.5e3 + .5", 3000.5],
  ["min(sqrt(16), abs(-9)) + floor(exp(1)) + ceil(0.1) + round(2.5)", 10],
])("%s is %d", (text, value) => expect(atThirdRetry(text)).toBe(value));

test.each([
  "",
  "1 +",
  "(1",
  "1)",
  "1 2",
  "pow(2)",
  "abs(1, 2)",
  "constructor(1)",
  "retried.x",
  "2 ** 3",
  "(".repeat(5000),
])("%.20s is refused", (text) => expect(() => atThirdRetry(text)).toThrow(ApiError));

test("any run of tokens gives a number or a refusal", () => {
  const token = fc.constantFrom(..."1 2.5 retried + - * / ( ) , pow min abs . e toString".split(" "));
  const check = fc.property(fc.array(token), (tokens) => {
    try {
      return typeof atThirdRetry(tokens.join(" ")) === "number";
    } catch (error) {
      return error instanceof ApiError;
    }
  });
  fc.assert(check, { seed: 1, numRuns: 3000 });
});
