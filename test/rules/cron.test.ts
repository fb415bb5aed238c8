import { CronExpressionParser } from "cron-parser";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { previewRuns } from "../../shared/rules/preview.ts";
import { iso, NOW, refusalOf, SEED, timingOf } from "./fixtures.ts";
import { nextRun } from "./next-run.ts";

function runsOf(cron, count, query = {}) {
  return previewRuns({ scheduledAt: `cron(${cron})`, count, ...query }, NOW).map(iso);
}

describe("a cron, asked on Tuesday 15 January 2030 at noon", () => {
  it.each([
    ["* * * * * *", "2030-01-15T12:00:01Z", "2030-01-15T12:00:02Z"],
    ["* * * * *", "2030-01-15T12:01:00Z", "2030-01-15T12:02:00Z"],
    ["5/20 * * * *", "2030-01-15T12:05:00Z", "2030-01-15T12:25:00Z"],
    ["0 9 16 * FRI", "2030-01-16T09:00:00Z", "2030-01-18T09:00:00Z"],
    ["0 9 1-31/2 * FRI", "2030-01-17T09:00:00Z", "2030-01-18T09:00:00Z"],
    ["0 9 */2 * +FRI", "2030-01-25T09:00:00Z", "2030-02-01T09:00:00Z"],
    ["0 9 13 * +FRI", "2030-09-13T09:00:00Z", "2030-12-13T09:00:00Z"],
    ["@midnight", "2030-01-16T00:00:00Z", "2030-01-17T00:00:00Z"],
    ["0 9 L-3 * *", "2030-01-28T09:00:00Z", "2030-02-25T09:00:00Z"],
    ["0 9 L-30 * *", "2030-03-01T09:00:00Z", "2030-05-01T09:00:00Z"],
    ["0 9 LW 3,8 *", "2030-03-29T09:00:00Z", "2030-08-30T09:00:00Z"],
    ["0 9 L-1W 3,4 *", "2030-03-29T09:00:00Z", "2030-04-29T09:00:00Z"],
    ["0 9 15W 6,9 *", "2030-06-14T09:00:00Z", "2030-09-16T09:00:00Z"],
    ["0 9 1W 6,9 *", "2030-06-03T09:00:00Z", "2030-09-02T09:00:00Z"],
    ["0 9 31W 2-5 *", "2030-03-29T09:00:00Z", "2030-05-31T09:00:00Z"],
    ["0 0 9 ? * MON#3", "2030-01-21T09:00:00Z", "2030-02-18T09:00:00Z"],
    ["0 0 9 */2 * ?", "2030-01-17T09:00:00Z", "2030-01-19T09:00:00Z"],
    ["0 9 ? * 1", "2030-01-21T09:00:00Z", "2030-01-28T09:00:00Z"],
    ["CRON_TZ=Asia/Tokyo 0 6 * * *", "2030-01-15T21:00:00Z", "2030-01-16T21:00:00Z"],
    [' tz = "asia/tokyo"  @daily', "2030-01-15T15:00:00Z", "2030-01-16T15:00:00Z"],
    ["0 9 30 2 MON", "2030-02-04T09:00:00Z", "2030-02-11T09:00:00Z"],
    ["0 9 * * SAT-SUN", "2030-01-19T09:00:00Z", "2030-01-20T09:00:00Z"],
    ["0 9 * * 0,7", "2030-01-20T09:00:00Z", "2030-01-27T09:00:00Z"],
    ["0 0 9 ? * MON", "2030-01-21T09:00:00Z", "2030-01-28T09:00:00Z"],
    ["0 0 31 * *", "2030-01-31T00:00:00Z", "2030-03-31T00:00:00Z"],
    ["0 0 L * *", "2030-01-31T00:00:00Z", "2030-02-28T00:00:00Z"],
    ["0 0 * * FRIL", "2030-01-25T00:00:00Z", "2030-02-22T00:00:00Z"],
    ["0 0 * * MON#1,3#3", "2030-01-16T00:00:00Z", "2030-02-04T00:00:00Z"],
    ["0 0 29 2 *", "2032-02-29T00:00:00Z", "2036-02-29T00:00:00Z"],
    ["0 0 * 2 SUN#5", "2032-02-29T00:00:00Z", "2060-02-29T00:00:00Z"],
  ])("%s runs at %s and %s", (cron, ...expected) => {
    expect(runsOf(cron, 2)).toEqual(expected);
  });

  it.each([
    ["  CRON ( 0  9\t* jan,Mar mon-fri ) ", "0 9 * JAN,MAR MON-FRI"],
    ["cron(0 9 1, 15 September Tues - thursday)", "0 9 1,15 SEP TUE-THU"],
    ["Cron(@Daily)", "0 0 * * *"],
  ])("written %j is stored as %j", (text, cron) => {
    expect(timingOf(text)).toMatchObject({ kind: "recurring", schedule: `cron(${cron})` });
  });

  it.each([
    ["", "five fields"],
    ["* * * *", "five fields"],
    ["0 0 12 * * ? 2030", "five fields"],
    ["0 12 * * ? *", "EventBridge"],
    ["0/15 * ? * MON-FRI *", "EventBridge"],
    ["0 12 1 1 * 2031", "EventBridge"],
    ["H * * * *", "at random"],
    ["0 h(1-5) * * *", "at random"],
    ["0~30 * * * *", "at random"],
    ["0 0 30 2 *", "never matches"],
    ["0 0 31 4,6,9,11 *", "never matches"],
    ["0 0 * 2 MON#5", "at most 10 years ahead; this cron first runs at 2044"],
    ["60 * * * *", "minute must be 0 to 59"],
    ["0 24 * * *", "hour must be 0 to 23"],
    ["0 0 0 * *", "day of month must be 1 to 31"],
    ["0 0 32W * *", "day of month must be 1 to 31"],
    ["0 0 L-31 * *", "more than 30 days"],
    ["0 0 L-29 2 *", "never matches"],
    ["TZ=JST 0 6 * * *", "has a zone before its cron that must be an IANA"],
    ["0 0 * MON *", "month must be 1 to 12 or JAN to DEC"],
    ["0 0 * * 8", "weekday must be 0 to 7 or SUN to SAT"],
    ["0 0 * * MON#6", "is not a value, a range or a step"],
    ["1,,2 * * * *", "is not a value, a range or a step"],
    ["0 22-2 * * *", "runs backwards"],
    ["*/0 * * * *", "from 1 to 60"],
    ["*/90 * * * *", "from 1 to 60"],
  ])("%j is refused: %s", (cron, reason) => {
    const message = refusalOf(() => timingOf(`cron(${cron})`));
    expect(message).toMatch(/^items\[3\]\.scheduledAt /);
    expect(message).toContain(reason);
  });
});

describe("a cron's zone prefix", () => {
  it("becomes the trigger's zone, which its expiry is read in", () => {
    expect(timingOf("cron(CRON_TZ=Asia/Tokyo 0 6 * * *)")).toMatchObject({
      schedule: "cron(0 6 * * *)",
      timezone: "Asia/Tokyo",
    });
    const expiresAt = "2030-01-16 05:00";
    expect(refusalOf(() => timingOf("cron(TZ=Asia/Tokyo 0 6 * * *)", { expiresAt }))).toContain("is before");
  });

  it("may repeat the given zone by any of its names, but not contradict it", () => {
    const cron = "cron(TZ=Asia/Calcutta 0 6 * * *)";
    expect(timingOf(cron, { timezone: "Asia/Kolkata" }).timezone).toBe("Asia/Kolkata");
    expect(refusalOf(() => timingOf(cron, { timezone: "UTC" }))).toMatch(/^items\[3\]\.timezone is UTC, but/);
  });
});

describe("a cron at a clock change", () => {
  const spring = { timezone: "America/New_York", from: "2030-03-10T06:00:00Z" };
  const autumn = { timezone: "America/New_York", from: "2030-11-03T05:00:00Z" };

  it("moves a fixed time in the skipped hour on by the gap", () => {
    expect(runsOf("30 2 * * *", 2, spring)).toEqual(["2030-03-10T07:30:00Z", "2030-03-11T06:30:00Z"]);
  });

  it("runs once when a moved time lands on another run", () => {
    expect(runsOf("30 2,3 * * *", 2, spring)).toEqual(["2030-03-10T07:30:00Z", "2030-03-11T06:30:00Z"]);
  });

  it("runs a fixed time in the repeated hour on the first pass only", () => {
    expect(runsOf("30 1 * * *", 2, autumn)).toEqual(["2030-11-03T05:30:00Z", "2030-11-04T06:30:00Z"]);
  });

  it.each(["30 * * * *", "30 0-23 * * *"])("runs %s through both passes", (cron) => {
    expect(runsOf(cron, 2, autumn)).toEqual(["2030-11-03T05:30:00Z", "2030-11-03T06:30:00Z"]);
  });

  it("keeps the pace of a cron whose minute or hour begins with *", () => {
    const london = { timezone: "Europe/London", from: "2030-10-27T00:40:00Z" };
    const times = runsOf("*/15 0-6 * * *", 6, london).map((run) => run.slice(11, 16));
    expect(times).toEqual(["00:45", "01:00", "01:15", "01:30", "01:45", "02:00"]);
    const paris = { timezone: "Europe/Paris", from: "2030-10-26T23:00:00Z" };
    expect(runsOf("0 */2 * * *", 2, paris)).toEqual(["2030-10-27T00:00:00Z", "2030-10-27T01:00:00Z"]);
  });

  it("moves the run of the day that Samoa skipped to the next day", () => {
    const runs = runsOf("0 9 30 12 *", 1, { timezone: "Pacific/Apia", from: "2011-06-01" });
    expect(runs).toEqual(["2011-12-30T19:00:00Z"]);
  });
});

it("agrees with cron-parser on random crons in UTC", () => {
  const field = (min, max) => {
    const value = fc.integer({ min, max });
    const range = fc.tuple(value, value).map((ends) => ends.sort((a, b) => a - b).join("-"));
    const stepped = fc.tuple(fc.oneof(fc.constant("*"), range), fc.integer({ min: 2, max: 6 }));
    const list = fc.uniqueArray(value, { minLength: 1, maxLength: 4 });
    return fc.oneof(
      fc.constant("*"),
      range,
      stepped.map((parts) => parts.join("/")),
      list.map(String),
    );
  };
  const days = fc.oneof(field(1, 28), fc.constant("L"));
  const weekdays = fc.oneof(field(0, 6), fc.constantFrom("5L", "2#3"));
  const crons = fc.tuple(field(0, 59), field(0, 59), field(0, 23), days, field(1, 12), weekdays);
  const property = fc.property(crons, fc.integer({ min: NOW, max: NOW + 4e11 }), (fields, after) => {
    const cron = fields.join(" ");
    const expected = CronExpressionParser.parse(cron, { tz: "UTC", currentDate: after }).next().getTime();
    expect(iso(nextRun(cron, undefined, after))).toBe(iso(expected));
  });
  fc.assert(property, { seed: SEED, numRuns: 500 });
});
