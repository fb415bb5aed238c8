import { isoTime } from "./durations.ts";
import { openingOf, refuseNeverOpen, timetableOf } from "./hours.ts";
import { parseHours } from "./hours-syntax.ts";
import type { PolicyIndex } from "./policy-resolution.ts";
import { isRecurring, openSchedule } from "./schedules/kinds.ts";
import { spreadMsOf } from "./spread.ts";
import { END_OF_YEAR_9999, resolveTime, resolveTiming, type Timing, zoneOf } from "./timing.ts";
import type { FieldValues } from "./trigger-fields.ts";
import type { TimingInput } from "./trigger-input.ts";

export interface PreviewQuery
  extends TimingInput,
    Partial<Pick<FieldValues, "maxRuns" | "customKey" | "triggerId" | "hours" | "tags">> {
  /** A time, which `now` in `scheduledAt` then stands for. */
  from?: string;
  count: number;
}

/** A schedule that began earlier may have a run from before `from` that its spread still delays. */
function timingOf(query: PreviewQuery, timezone: string | undefined, from: number, spreadMs: number): Timing {
  if (query.startsAt === undefined || !isRecurring(query.scheduledAt)) return resolveTiming(query, from);
  const startsAt = isoTime(resolveTime(query.startsAt, timezone, from, "startsAt"));
  return resolveTiming({ ...query, startsAt }, from - spreadMs);
}

/** When the runs after `from` would leave if it were scheduled then, earliest first. */
export function previewRuns(query: PreviewQuery, now: number, policies?: PolicyIndex): number[] {
  const { customKey, triggerId: id = customKey, tags = [] } = query;
  const timezone = zoneOf(query);
  const from = resolveTime(query.from ?? "now", timezone, now, "from");
  const spreadMs = (id && spreadMsOf(query.spreadSeconds, { customKey, id })) || 0;
  const timing = timingOf(query, timezone, from, spreadMs);
  const hours = query.hours ? parseHours(query.hours, "hours").text : undefined;
  const timetable = timetableOf(policies, { hours, tags, timezone });
  refuseNeverOpen(timetable, from, hours ? "hours" : "tags");

  const schedule = timing.kind === "recurring" ? openSchedule(timing.schedule, timing) : undefined;
  // A rate or a rule that starts now has a run at once.
  const listsFirst = schedule !== undefined && query.from === undefined;
  const times: number[] = [];
  let run: number | undefined = timing.kind === "one-shot" ? timing.at : timing.firstRunAt;
  for (
    let left = query.maxRuns ?? Infinity;
    run !== undefined && left > 0 && times.length < query.count;
    left--
  ) {
    const at = openingOf(timetable, Math.max(run + spreadMs, from));
    if (at >= END_OF_YEAR_9999) break;
    if (listsFirst || (at > from && run >= from) || run + spreadMs > from) times.push(at);
    run = schedule?.nextAfter(run);
  }
  return times;
}
