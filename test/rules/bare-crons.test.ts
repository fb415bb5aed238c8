import { expect, test } from "vitest";
import { refusalOf, timingOf } from "./fixtures.ts";

test.each([
  "0 9 * * *",
  " */10  * * * * * ",
  "0, 30 9 L jan mon",
  "@daily",
  "CRON_TZ=Asia/Tokyo 0 6 * * *",
  "0 0 1 APR 1",
])("%j means the same without cron(...) around it", (cron) =>
  expect(timingOf(cron)).toEqual(timingOf(`cron(${cron})`)),
);

test.each([
  "31 Jan 2030 9:00 AM",
  "2030-01-31 9 am utc",
  "31. 1. 2030 9:00",
  "2030-01-31 09:00:00 +0000 UTC",
])("%j stays a time", (time) => expect(timingOf(time).kind).toBe("one-shot"));

test("a bare cron's fault is named as a cron's", () => {
  expect(refusalOf(() => timingOf("0 9 * *"))).toContain("it needs five fields");
  expect(refusalOf(() => timingOf("0 25 * * *"))).toContain("the hour must be 0 to 23");
});
