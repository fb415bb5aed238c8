import { DAY_MS } from "../durations.ts";
import { toInstant, toWallTime } from "../time-zones.ts";
import { startOfDay } from "../wall-clock.ts";
import { type CalendarTime, parseCalendarLines, refuseRule } from "./calendar-lines.ts";
import { ruleRuns } from "./rule-runs.ts";
import { parseRule } from "./rule-syntax.ts";
import type { ScheduleKind } from "./schedule.ts";
import { nextWallRun } from "./wall-runs.ts";

/** A recurrence rule of RFC 5545, with its start and its exceptions. */
export const rrule: ScheduleKind = {
  normalise(written, fieldName) {
    const { text, namedZone } = parseCalendarLines(written, fieldName);
    return { expression: text, timezone: namedZone };
  },
  open(expression, context, fieldName) {
    const { start, exceptions, rule: text } = parseCalendarLines(expression, fieldName);
    const rule = parseRule(text, fieldName);
    const { COUNT, UNTIL } = rule;
    const timezone = start?.timezone ?? context.timezone;
    const instantOf = (time: CalendarTime): number => toInstant(time.wallTime, time.timezone ?? timezone);
    const wallStart = start?.wallTime ?? toWallTime(context.startsAt, timezone);
    if (COUNT && wallStart < -DAY_MS) refuseRule(fieldName, "with COUNT, it must start in 1970 or later");

    const runs = ruleRuns(rule, wallStart);
    const endOfCount = COUNT && (context.endOfCount ?? runs.endOfCount(COUNT));
    const lastAt =
      UNTIL && (UNTIL.isDate ? toInstant(UNTIL.wallTime + DAY_MS, timezone) - 1 : instantOf(UNTIL));
    const skippedDays = new Set(exceptions.filter(({ isDate }) => isDate).map(({ wallTime }) => wallTime));
    const skippedRuns = new Set(exceptions.filter(({ isDate }) => !isDate).map(instantOf));

    function firstFrom(wallTime: number): number {
      let run = runs.firstFrom(wallTime);
      while (skippedDays.has(startOfDay(run))) run = runs.firstFrom(startOfDay(run) + DAY_MS);
      return run <= (endOfCount ?? Infinity) ? run : Infinity;
    }
    function nextAfter(after: number): number | undefined {
      const run = nextWallRun({ firstFrom, hasFixedHours: true, isPaced: false }, timezone, after);
      if (run === undefined || run > (lastAt ?? Infinity)) return undefined;
      return skippedRuns.has(run) ? nextAfter(run) : run;
    }
    return { start: toInstant(wallStart, timezone), hasEnd: Boolean(COUNT ?? UNTIL), endOfCount, nextAfter };
  },
};
