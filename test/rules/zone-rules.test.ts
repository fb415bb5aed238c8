import moment from "moment-timezone";
import { afterEach, expect, it, vi } from "vitest";
import { zoneData } from "../../lib/build/zone-data.ts";
import { previewRuns } from "../../shared/rules/preview.ts";
import shipped from "../../shared/rules/zone-data.json" with { type: "json" };
import { withNewerRules } from "../../shared/rules/zone-rules.ts";
import { iso, NOW } from "./fixtures.ts";

afterEach(() => vi.restoreAllMocks());

const BY_RUNTIME = 123;

function rulesOnRuntime(tz: string, zone: string) {
  vi.spyOn(process, "versions", "get").mockReturnValue({ ...process.versions, tz });
  return withNewerRules(zone.toLowerCase(), () => BY_RUNTIME);
}

it("the shipped rules are the package's; `npm run zones` makes them so", () => {
  expect(shipped).toEqual(zoneData());
});

it.each([
  ["America/Vancouver", "2027-01-15T19:00:00Z"],
  ["Canada/Pacific", "2027-01-15T19:00:00Z"],
  ["America/Edmonton", "2027-01-15T18:00:00Z"],
  ["Africa/Casablanca", "2027-01-15T12:00:00Z"],
])("noon in %s follows the changes of 2026, on any runtime", (timezone, expected) => {
  const query = { scheduledAt: "cron(0 12 15 * *)", timezone, from: "2027-01-01", count: 1 };
  expect(previewRuns(query, NOW).map(iso)).toEqual([expected]);
});

it("a runtime keeps its own rules if they are as new, and outside the years that are shipped", () => {
  expect(rulesOnRuntime(shipped.version, "Europe/Paris")(NOW)).toBe(BY_RUNTIME);
  const offsets = [shipped.from - 1, shipped.until].map(rulesOnRuntime("2025a", "Europe/Paris"));
  expect(offsets).toEqual([BY_RUNTIME, BY_RUNTIME]);
});

it("an older runtime gets the package's offsets, around every change of every zone", () => {
  const wrong = moment.tz.names().filter((name) => {
    const [zone, offsetMsAt] = [moment.tz.zone(name), rulesOnRuntime("2025a", name)];
    const changes = zone.untils.filter((at) => at > shipped.from && at < shipped.until);
    return [shipped.from, shipped.until - 1, ...changes.flatMap((at) => [at - 1, at])].some(
      (instant) => offsetMsAt(instant) + zone.utcOffset(instant) * 60_000 !== 0,
    );
  });
  expect(wrong).toEqual([]);
});
