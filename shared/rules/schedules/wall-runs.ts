import { SECOND_MS, startOfSecond } from "../durations.ts";
import { CLOCK_CHANGE_REACH_MS, clockChangeNear } from "../time-zones.ts";

/** Runs as a zone's clocks show them. */
export interface WallRuns {
  /** The first from a wall time on, or Infinity. */
  firstFrom(wallTime: number): number;
  /** A run in a skipped hour moves later, instead of being left out. */
  hasFixedHours: boolean;
  /** A repeated hour has its runs both times, even if the hours are fixed. */
  isPaced: boolean;
}

export function nextWallRun(runs: WallRuns, timezone: string | undefined, after: number): number | undefined {
  let from = startOfSecond(after) + SECOND_MS;
  for (;;) {
    const run = firstRunByNearbyOffsets(runs, timezone, from);
    if (run === Infinity) return undefined;
    if (run <= from + CLOCK_CHANGE_REACH_MS) return run;
    // The offset may be another by then, so look again from shortly before that run.
    from = Math.max(from + CLOCK_CHANGE_REACH_MS, run - CLOCK_CHANGE_REACH_MS);
  }
}

/**
 * Each side of a clock change has its own runs, and the earliest wins. They depend on the change alone and
 * not on `from`, so no run is lost or repeated whenever one asks.
 */
function firstRunByNearbyOffsets(runs: WallRuns, timezone: string | undefined, from: number): number {
  const firstRun = (start: number, offsetMs: number): number => runs.firstFrom(start + offsetMs) - offsetMs;
  const { at, offsetBeforeMs, offsetAfterMs } = clockChangeNear(from, timezone);
  if (offsetBeforeMs === offsetAfterMs) return firstRun(from, offsetAfterMs);

  const jumpMs = runs.hasFixedHours ? offsetAfterMs - offsetBeforeMs : 0;
  const oldOffsetEndsAt = at + Math.max(jumpMs, 0);
  const newOffsetStartsAt = runs.isPaced ? at : at + Math.max(-jumpMs, 0);

  const byOldOffset = firstRun(from, offsetBeforeMs);
  const byNewOffset = firstRun(Math.max(from, newOffsetStartsAt), offsetAfterMs);
  return byOldOffset < oldOffsetEndsAt ? Math.min(byOldOffset, byNewOffset) : byNewOffset;
}
