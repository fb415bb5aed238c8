import { MINUTE_MS } from "./durations.ts";
import shipped from "./zone-data.json" with { type: "json" };

export type OffsetMsAt = (instant: number) => number;

/**
 * A zone's offsets by the newer rules: the runtime's, or those that Duecall ships. Governments change their clocks
 * sooner than people change their Node.js.
 */
export function withNewerRules(lowerCaseName: string, byRuntime: OffsetMsAt): OffsetMsAt {
  if ((process.versions.tz ?? "") >= shipped.version) return byRuntime;
  const zone = shipped.zones.find(({ names }) => names.split(" ").includes(lowerCaseName));
  if (!zone) return byRuntime;

  // Offsets alternate with how long each lasts.
  const lengths = zone.changes.split(" ").map((minutes) => Number(minutes) * MINUTE_MS);
  return (instant) => {
    if (instant < shipped.from || instant >= shipped.until) return byRuntime(instant);
    let endsAt = shipped.from;
    for (let at = 0; ; at += 2) {
      endsAt += lengths[at + 1] ?? Infinity;
      if (instant < endsAt) return lengths[at] ?? 0;
    }
  };
}
