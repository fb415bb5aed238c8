import fc from "fast-check";
import { expect, it } from "vitest";
import { iso, SEED, timingOf } from "./fixtures.ts";
import { nextRun } from "./next-run.ts";
import { referenceZone } from "./reference-zone.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
// Every offset in these years is a multiple of it, and so is every minute that the crons here name.
const TICK = 15 * MINUTE;

const [FIRST_YEAR, LAST_YEAR] = (process.env.CLOCK_CHANGE_YEARS ?? "2026-2027").split("-").map(Number);
// Jumps of a whole day, of three hours, and two only a week apart.
const ODD_YEARS = [
  ["Pacific/Apia", 2011],
  ["Antarctica/Casey", 2020],
  ["America/Recife", 2000],
];

const offsetAt = (zone, instant) => referenceZone(zone).offset(instant) * MINUTE;

function changesOf(zone, firstYear, lastYear) {
  const changes = [];
  let before = offsetAt(zone, Date.UTC(firstYear, 0));
  for (let start = Date.UTC(firstYear, 0); start < Date.UTC(lastYear + 1, 0); start += 6 * DAY) {
    const after = offsetAt(zone, start + 6 * DAY);
    if (after === before) continue;
    let at = start;
    for (const stride of [DAY, HOUR, MINUTE]) while (offsetAt(zone, at + stride) === before) at += stride;
    changes.push({ zone, at: at + MINUTE, before, after });
    before = after;
  }
  return changes;
}

const CHANGES = [
  ...Intl.supportedValuesOf("timeZone").flatMap((zone) => changesOf(zone, FIRST_YEAR, LAST_YEAR)),
  ...ODD_YEARS.flatMap(([zone, year]) => changesOf(zone, year, year)),
];

/** The rule said plainly: watch the wall clock tick through the days around a change, and note each run. */
function modelRuns({ at, before, after }, { minutes, hours, weekdays, isPaced = false }) {
  const matches = (wall) =>
    minutes.includes(new Date(wall).getUTCMinutes()) &&
    (hours?.includes(new Date(wall).getUTCHours()) ?? true) &&
    (weekdays?.includes(new Date(wall).getUTCDay()) ?? true);
  const runs = new Set();
  const firstTick = Math.floor(at / TICK) * TICK - 3 * DAY;
  let latestWall = firstTick + before - TICK;
  for (let instant = firstTick; instant <= at + 3 * DAY; instant += TICK) {
    const wall = instant + (instant < at ? before : after);
    for (let skipped = latestWall + TICK; skipped < wall; skipped += TICK) {
      if (hours && matches(skipped)) runs.add(skipped - before);
    }
    if (matches(wall) && (!hours || isPaced || wall > latestWall)) runs.add(instant);
    latestWall = Math.max(latestWall, wall);
  }
  return [...runs].sort((a, b) => a - b);
}

function cronsNear({ at, before }) {
  const hour = new Date(at + before).getUTCHours();
  const some = (values) => fc.option(fc.subarray(values, { minLength: 1 }), { nil: undefined, freq: 3 });
  return fc
    .record({
      minutes: fc.subarray([0, 15, 30, 45], { minLength: 1 }),
      hours: some([-2, -1, 0, 1, 2, 12].map((shift) => (hour + shift + 24) % 24)),
      weekdays: some([0, 1, 2, 3, 4, 5, 6]),
      isPaced: fc.boolean(),
    })
    .map((fields) => (fields.isPaced ? { ...fields, minutes: [0, 15, 30, 45] } : fields));
}

function instantsNear({ at }) {
  const within = (span) => fc.noBias(fc.integer({ min: at - span, max: at + span }));
  const edges = fc.tuple(fc.integer({ min: -8, max: 8 }), fc.constantFrom(-1000, -1, 0, 1));
  const onEdge = edges.map(([ticks, ms]) => at + ticks * TICK + ms);
  return fc.array(fc.oneof(within(3 * HOUR), within(3 * DAY), onEdge), { minLength: 4, maxLength: 4 });
}

it("a cron runs as the plain model says at every zone's clock changes, whenever it is asked", () => {
  expect(new Set(CHANGES.map(({ zone }) => zone)).size).toBeGreaterThan(100);
  for (const [index, change] of CHANGES.entries()) {
    const property = fc.property(cronsNear(change), instantsNear(change), (fields, instants) => {
      const cron = `${fields.isPaced ? "*/15" : fields.minutes} ${fields.hours ?? "*"} * * ${fields.weekdays ?? "*"}`;
      const runs = modelRuns(change, fields);
      for (const after of instants) {
        const expected = runs.find((run) => run > after);
        const actual = nextRun(cron, change.zone, after);
        if (expected === undefined) expect(actual, change.zone).toBeGreaterThan(change.at + 3 * DAY);
        else expect(actual, change.zone).toBe(expected);
      }
    });
    fc.assert(property, { seed: SEED + index, numRuns: 8 });
  }
});

it("a local time near a change, and a yearly cron asked months before, give the model's one instant", () => {
  for (const change of CHANGES) {
    for (const ticks of [-5, -2, 0, 1, 4]) {
      const wall = new Date(Math.floor((change.at + change.before) / TICK + ticks) * TICK);
      const [minute, hour] = [wall.getUTCMinutes(), wall.getUTCHours()];
      const [expected] = modelRuns(change, {
        minutes: [minute],
        hours: [hour],
        weekdays: [wall.getUTCDay()],
      });
      const options = { timezone: change.zone, now: change.at - 200 * DAY };
      const cron = `cron(${minute} ${hour} ${wall.getUTCDate()} ${wall.getUTCMonth() + 1} *)`;
      expect(timingOf(iso(wall).slice(0, -1), options).at, change.zone).toBe(expected);
      expect(timingOf(cron, options).firstRunAt, change.zone).toBe(expected);
    }
  }
});

it("a cron of every second misses none across any change", () => {
  for (const { zone, at } of CHANGES) {
    const asked = [at - 2000, at - 1000, at, at + HOUR - 1000];
    const runs = asked.map((after) => nextRun("* * * * * *", zone, after));
    expect(runs, zone).toEqual(asked.map((after) => after + 1000));
  }
});
