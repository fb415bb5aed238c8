import { openSchedule } from "../../shared/rules/schedules/kinds.ts";

export const nextRun = (cron, timezone, after) =>
  openSchedule(`cron(${cron})`, { timezone, startsAt: 0 }).nextAfter(after);
