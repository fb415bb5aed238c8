import { writeFileSync } from "node:fs";
import cldr from "cldr-core/supplemental/windowsZones.json" with { type: "json" };
import moment from "moment-timezone";
import { MINUTE_MS } from "../../shared/rules/durations.ts";

// `npm run zones` writes zone-data.json and windows-zones.json in shared/rules. A whole package would add 6 ms to a cold start.

const FROM = Date.UTC(2024, 0);
const UNTIL = Date.UTC(2060, 0);

/** In minutes: the first offset, then for each change the time since the one before (or `FROM`) and the new offset. */
function changesOf({ untils, offsets }: moment.MomentZone): string {
  const first = untils.findIndex((endsAt) => endsAt > FROM);
  const times = [FROM, ...untils.slice(first).filter((endsAt) => endsAt < UNTIL)];
  const periods = times.map((at, n) => [
    (at - (times[n - 1] ?? at)) / MINUTE_MS,
    0 - (offsets[first + n] ?? 0),
  ]);
  return periods.flat().slice(1).join(" ");
}

/** The years of moment-timezone's data that triggers can fall in. Zones with the same changes share an entry. */
export function zoneData(): object {
  const namesByChanges = new Map<string, string[]>();
  for (const zone of moment.tz.names().flatMap((name) => moment.tz.zone(name) ?? [])) {
    const changes = changesOf(zone);
    namesByChanges.set(changes, [...(namesByChanges.get(changes) ?? []), zone.name.toLowerCase()]);
  }
  return {
    source:
      "The IANA time zone database (public domain), by way of moment-timezone. Written by `npm run zones`.",
    version: moment.tz.dataVersion,
    from: FROM,
    until: UNTIL,
    zones: [...namesByChanges].map(([changes, names]) => ({ names: names.join(" "), changes })),
  };
}

/** By a Windows name in lower case, the zone that stands for it worldwide. */
function windowsZones(): object {
  const usual = cldr.supplemental.windowsZones.mapTimezones.filter(
    ({ mapZone }) => mapZone._territory === "001",
  );
  return {
    source: "The Unicode CLDR (Unicode License v3, copyright Unicode, Inc.). Written by `npm run zones`.",
    zones: Object.fromEntries(usual.map(({ mapZone }) => [mapZone._other.toLowerCase(), mapZone._type])),
  };
}

if (process.argv[1] === import.meta.filename) {
  for (const [name, data] of Object.entries({ "zone-data": zoneData(), "windows-zones": windowsZones() }))
    writeFileSync(
      new URL(`../../shared/rules/${name}.json`, import.meta.url),
      `${JSON.stringify(data, null, 2)}\n`,
    );
}
