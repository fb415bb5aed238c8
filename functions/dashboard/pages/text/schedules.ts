import { cronOf, readSchedule } from "../../../../shared/rules/schedules/kinds.ts";
import { cronInWords } from "./cron-words.ts";
import { ruleInWords } from "./rule-words.ts";

/** As the API takes it. People paste a cron, or a calendar's lines, with or without the wrapper. */
export function scheduleOf(typed: string): string {
  const text = typed.trim().replace(/^cron\s*\((.*)\)$/i, "$1");
  if (/^(rate|rrule)\s*\(/i.test(text)) return text;
  return `${/\bFREQ=/i.test(text) ? "rrule" : "cron"}(${text})`;
}

export function scheduleInWords(schedule: string): string | undefined {
  const cron = cronOf(schedule);
  return cron === null ? ruleInWords(schedule) : cronInWords(cron);
}

/** The zone that a schedule names, if it does and can be read. */
export function zoneNamedBy(schedule: string): string | undefined {
  try {
    return readSchedule(schedule, "scheduledAt")?.timezone;
  } catch {
    return undefined;
  }
}
