import { openSchedule } from "../rules/schedules/kinds.ts";
import type { Schedule } from "../rules/schedules/schedule.ts";
import { expiryOfRun } from "../rules/timing.ts";
import type { RecurringRecord } from "./trigger.ts";

/** When a recurring trigger runs. */

export function startOf({ definition, scheduledSince, createdAt }: RecurringRecord): number {
  return definition.startsAt ?? scheduledSince ?? createdAt;
}

/** Its times are before any spread. */
export function scheduleOf(trigger: RecurringRecord): Schedule {
  const { schedule, definition, endOfCount } = trigger;
  return openSchedule(schedule, { timezone: definition.timezone, startsAt: startOf(trigger), endOfCount });
}

/** The first run after a time, from its start on and with its spread. It knows nothing of expiry or `maxRuns`. */
export function runsOf(trigger: RecurringRecord): (after: number) => number | undefined {
  const schedule = scheduleOf(trigger);
  const { spreadMs = 0, definition } = trigger;
  return (after) => {
    const at = schedule.nextAfter(Math.max(after - spreadMs, (definition.startsAt ?? 0) - 1));
    return at === undefined ? undefined : at + spreadMs;
  };
}

export function expiryOf({ expiresAt, definition }: RecurringRecord, runAt: number): number | undefined {
  return expiresAt === undefined ? undefined : expiryOfRun(expiresAt, definition.timezone, runAt);
}

export function isPastExpiry(trigger: RecurringRecord, runAt: number): boolean {
  return (expiryOf(trigger, runAt) ?? runAt) < runAt;
}

/** What `maxRuns` leaves, the pending run included. */
export function remainingRunsOf({
  definition: { maxRuns = Infinity },
  runCount = 0,
}: RecurringRecord): number {
  return Math.max(0, maxRuns - runCount);
}

export function hasEnded({ status }: RecurringRecord): boolean {
  return status === "completed" || status === "cancelled";
}
