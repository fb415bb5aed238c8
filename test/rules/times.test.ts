import fc from "fast-check";
import { DateTime } from "luxon";
import { describe, expect, it } from "vitest";
import { previewRuns } from "../../shared/rules/preview.ts";
import { expiryOfRun } from "../../shared/rules/timing.ts";
import { ApiError } from "../../shared/runtime/errors.ts";
import { iso, NOW, refusalOf, SEED, timingOf } from "./fixtures.ts";
import { referenceZone } from "./reference-zone.ts";

const PARIS = "Europe/Paris";
const ZONES = Intl.supportedValuesOf("timeZone");

describe("a time", () => {
  it.each([
    ["now", "2030-01-15T12:00:00Z"],
    ["now | add 1h", "2030-01-15T13:00:00Z"],
    ["  NOW|ADD+90 Minutes  |\tadd - 30s", "2030-01-15T13:29:30Z"],
    ["now | add 2 weeks | add 1 day | add 5sec", "2030-01-30T12:00:05Z"],
    ["now | add 1M", "2030-01-15T12:01:00Z"],
    ["now | add 10years", "2040-01-15T12:00:00Z"],
    ["2030-01-01T09:00:00Z", "2030-01-01T09:00:00Z"],
    ["\uFEFF2030-02-01t09:00:00.999999z", "2030-02-01T09:00:00Z"],
    ["2030-02-01 09:00", "2030-02-01T09:00:00Z"],
    ["2030-02-01 09:00:00 UTC", "2030-02-01T09:00:00Z"],
    ["2030-02-01T09:00+0100", "2030-02-01T08:00:00Z"],
    ["2030-02-01 09:00:00+01", "2030-02-01T08:00:00Z"],
    ["2030-02-01 09:00:00 -03:30", "2030-02-01T12:30:00Z"],
    ["20300201T090000Z", "2030-02-01T09:00:00Z"],
    ["2030/2/1 9:00", "2030-02-01T09:00:00Z"],
    ["2030-02-01", "2030-02-01T00:00:00Z"],
    ["2030-02-28T24:00", "2030-03-01T00:00:00Z"],
    ["2030-01-31 | add 1month", "2030-02-28T00:00:00Z"],
    ["2032-03-31 | add -1 months", "2032-02-29T00:00:00Z"],
    ["2032-02-29 | add 1year", "2033-02-28T00:00:00Z"],
  ])("written %j is %s", (text, expected) => {
    expect(iso(timingOf(text).at)).toBe(expected);
  });

  it.each([
    ["takes the zone's offset", "2030-07-01 09:00", "2030-07-01T07:00:00Z"],
    ["keeps an offset of its own", "2030-07-01 09:00Z", "2030-07-01T09:00:00Z"],
    ["starts a bare date at local midnight", "2030-07-01", "2030-06-30T22:00:00Z"],
    ["moves a skipped time on by the gap", "2030-03-31 02:30", "2030-03-31T01:30:00Z"],
    ["takes a repeated time's first pass", "2030-10-27 02:30", "2030-10-27T00:30:00Z"],
    ["keeps the wall clock over a day", "2030-03-30 09:00 | add 1d", "2030-03-31T07:00:00Z"],
    ["counts hours as they elapse", "2030-03-30 09:00 | add 24h", "2030-03-31T08:00:00Z"],
    ["steps into a skipped hour", "2030-03-30 02:30 | add 1d", "2030-03-31T01:30:00Z"],
    ["steps back to a first pass", "2030-10-28 02:30 | add -1d", "2030-10-27T00:30:00Z"],
    ["stays in a second pass when it adds nothing", "2030-10-27 02:30+01 | add 0d", "2030-10-27T01:30:00Z"],
  ])("in a zone %s", (_, text, expected) => {
    expect(iso(timingOf(text, { timezone: PARIS }).at)).toBe(expected);
  });

  it.each([
    ["now", false],
    ["now | add 1h | add -60m", false],
    ["now | add -1s", true],
    ["2030-01-15T12:00:00Z", true],
    ["2030-01-15T12:00:00.900Z", true],
    ["2030-01-15T12:00:01Z", false],
  ])("written %j, asked at 12:00:00.400, is past: %s", (text, isPast) => {
    expect(timingOf(text).isPast).toBe(isPast);
  });

  it.each([
    ...["", "tomorrow", "03/04/2030", "1893456000", "20300201", "now + 1h", "cron(* * * * *"],
    ...["2030-02-29", "2030-13-01", "2030-04-31", "2030-02-01T25:00", "2030-02-01T24:01", "2030-02-01T09:60"],
    ...["2030-02-01T09:00+24:00", "2030-02-01 13:00 PM", "cron(* * * * *) | add 1h"],
  ])("written %j is refused with the accepted forms", (text) => {
    expect(refusalOf(() => timingOf(text))).toMatch(/^items\[3\]\.scheduledAt .*now or an ISO 8601.*cron\(/);
  });

  it.each(["", "add", "add 5", "add 1.5h", "add 500ms", "add 1h 30m", "subtract 1h", "add 1 fortnight"])(
    "with the step %j is refused with the units",
    (step) => {
      expect(refusalOf(() => timingOf(`now | ${step}`))).toMatch(
        /invalid step.*s, m, h, d, w, month or year/,
      );
    },
  );

  it.each([
    ["now | add 10year | add 1s", "at most 10 years ahead"],
    ["9999-12-31", "at most 10 years ahead"],
    [`now | add ${"9".repeat(400)}d`, "10 years ahead"],
    ["0001-01-01T00:00:00Z", "before 1970"],
    [`now${" | add 1s".repeat(200)}`, "at most 1000 characters"],
  ])("past a limit is refused: %#", (text, reason) => {
    expect(refusalOf(() => timingOf(text, { timezone: PARIS }))).toContain(reason);
  });

  it("agrees with Luxon on calendar steps in every zone", () => {
    const units = fc.constantFrom("days", "weeks", "months", "hours");
    const seconds = fc.integer({ min: 1_200_000_000, max: 2_100_000_000 });
    const amounts = fc.integer({ min: -100, max: 100 }).filter((amount) => amount !== 0);
    const property = fc.property(
      fc.constantFrom(...ZONES),
      seconds,
      amounts,
      units,
      (zone, at, amount, unit) => {
        const moved = DateTime.fromSeconds(at, { zone: referenceZone(zone) }).plus({ [unit]: amount });
        const [expected] = unit === "hours" ? [moved] : moved.getPossibleOffsets();
        expect(timingOf(`now | add ${amount} ${unit}`, { timezone: zone, now: at * 1000 }).at).toBe(
          +expected,
        );
      },
    );
    fc.assert(property, { seed: SEED, numRuns: 1000 });
  });

  it("gives a whole second or a 400 that names the field, whatever is written", () => {
    const starts = fc.constantFrom("now", "2030-01-31", "0000-01-01", "9999-12-31T24:00", "cron(", "");
    const pieces = fc.constantFrom("|add 100y", "|add -100y", "|add 1d", " ", "* ", "1", "-", ")", "\0", "İ");
    const property = fc.property(starts, fc.array(pieces, { maxLength: 6 }), (start, rest) => {
      let timing: ReturnType<typeof timingOf>;
      try {
        timing = timingOf(start + rest.join(""), { timezone: PARIS });
      } catch (error) {
        return error instanceof ApiError && error.message.startsWith("items[3].scheduledAt ");
      }
      return (timing.at ?? timing.firstRunAt) % 1000 === 0;
    });
    fc.assert(property, { seed: SEED, numRuns: 3000 });
  });
});

describe("a time zone", () => {
  it("is known in any letter case, for every IANA zone", () => {
    const spelt = ZONES.map((zone) => timingOf("now", { timezone: zone.toUpperCase() }).timezone);
    expect(spelt).toEqual(ZONES);
  });

  it.each([
    [" america/new york ", "America/New_York"],
    ["asia/kolkata", "Asia/Kolkata"],
    ["EUROPE/KYIV", "Europe/Kyiv"],
    ["asia/ho_chi_minh", "Asia/Ho_Chi_Minh"],
    ["US/Eastern", "America/New_York"],
    ["etc/gmt-3", "Etc/GMT-3"],
    ["utc", "UTC"],
    ["GMT", "UTC"],
  ])("written %j is %s", (timezone, expected) => {
    expect(timingOf("now", { timezone }).timezone).toBe(expected);
  });

  it("is absent unless given", () => {
    expect(timingOf("now")).toStrictEqual({ kind: "one-shot", at: NOW - 400, isPast: false });
  });

  it.each(["Mars/Olympus", "BST", "IST", "est", "+01:00", "UTC+1", "local", ""])(
    "named %j is refused",
    (timezone) => {
      expect(refusalOf(() => timingOf("now", { timezone }))).toMatch(/^items\[3\]\.timezone must be an IANA/);
    },
  );
});

describe("an expiry", () => {
  it("counts `now` from the scheduled time", () => {
    expect(iso(timingOf("2030-06-01", { expiresAt: "now | add 1h" }).expiresAt)).toBe("2030-06-01T01:00:00Z");
  });

  it("is read in the trigger's zone", () => {
    const { expiresAt } = timingOf("now", { expiresAt: "2030-06-01 09:00", timezone: PARIS });
    expect(iso(expiresAt)).toBe("2030-06-01T07:00:00Z");
  });

  it("follows each run of a cron", () => {
    expect(timingOf("cron(0 9 * * *)", { expiresAt: "now | add 1d" })).not.toHaveProperty("expiresAt");
    const expiresAt = expiryOfRun("now | add 1d", PARIS, Date.parse("2030-03-30T08:00:00Z"));
    expect(iso(expiresAt)).toBe("2030-03-31T07:00:00Z");
  });

  it.each([
    ["2030-06-01", "2030-05-31T23:59:59Z", "is before the scheduled time (2030-06-01T00:00:00.000Z)"],
    ["cron(0 9 * * *)", "now | add -1s", "is before the scheduled time (2030-01-16T09:00:00.000Z)"],
    ["cron(0 9 * * *)", "soon", "is not a time"],
    ["now", "cron(0 9 * * *)", "Only the scheduled time may be a cron"],
    ["now", "now | add 11year", "at most 10 years after"],
  ])("for %j is refused when it is %j", (scheduledAt, expiresAt, reason) => {
    const message = refusalOf(() => timingOf(scheduledAt, { expiresAt }));
    expect(message).toMatch(/^items\[3\]\.expiresAt /);
    expect(message).toContain(reason);
  });
});

describe("a preview", () => {
  const preview = (query) => previewRuns({ count: 2, ...query }, NOW).map(iso);

  it("lists a cron's runs strictly after `from`, which is read in the zone", () => {
    const runs = preview({ scheduledAt: "cron(0 9 * * *)", timezone: PARIS, from: "2030-03-29 09:00" });
    expect(runs).toEqual(["2030-03-30T08:00:00Z", "2030-03-31T07:00:00Z"]);
  });

  it("lists a one-shot time once, and only if it is after `from`", () => {
    expect(preview({ scheduledAt: "now | add 1h" })).toEqual(["2030-01-15T13:00:00Z"]);
    expect(preview({ scheduledAt: "now | add 1h", from: "2031-01-01" })).toEqual(["2031-01-01T01:00:00Z"]);
    expect(preview({ scheduledAt: "2030-01-15T12:00:00Z" })).toEqual([]);
  });

  it("ends with the year 9999", () => {
    expect(preview({ scheduledAt: "cron(@yearly)", from: "9998-06-01" })).toEqual(["9999-01-01T00:00:00Z"]);
  });

  it.each([
    ["from", "yesterday"],
    ["from", "1969-12-31"],
    ["timezone", "Paris"],
    ["scheduledAt", "cron(0 0 30 2 *)"],
  ])("names %s when it is %j", (field, value) => {
    expect(refusalOf(() => preview({ scheduledAt: "now", [field]: value }))).toMatch(
      new RegExp(`^${field} `),
    );
  });
});
