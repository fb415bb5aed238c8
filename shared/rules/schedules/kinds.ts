import { tidyExpression } from "../time-expression.ts";
import { BARE_CRON, cron } from "./cron.ts";
import { rate } from "./rate.ts";
import { rrule } from "./rule.ts";
import type { Schedule, ScheduleContext, ScheduleKind } from "./schedule.ts";

const KINDS: Record<string, ScheduleKind> = { cron, rate, rrule };

const WRAPPED = new RegExp(String.raw`^(${Object.keys(KINDS).join("|")}) ?\((.*)\)$`, "i");

function unwrap(text: string): { name: string; kind: ScheduleKind; expression: string } | undefined {
  const [, given = "", expression = ""] = WRAPPED.exec(BARE_CRON.test(text) ? `cron(${text})` : text) ?? [];
  const name = given.toLowerCase();
  const kind = KINDS[name];
  return kind && { name, kind, expression: expression.trim() };
}

export function isRecurring(scheduledAt: string): boolean {
  return unwrap(scheduledAt.trim().replace(/\s+/g, " ")) !== undefined;
}

/** The schedule as it is stored and shown, and the zone that it names. Undefined for a single time. */
export function readSchedule(
  text: string,
  fieldName: string,
): { schedule: string; timezone?: string } | undefined {
  const written = unwrap(tidyExpression(text, fieldName));
  if (!written) return undefined;
  const { expression, timezone } = written.kind.normalise(written.expression, fieldName);
  return { schedule: `${written.name}(${expression})`, timezone };
}

export function openSchedule(
  schedule: string,
  context: ScheduleContext,
  fieldName = "scheduledAt",
): Schedule {
  const stored = unwrap(schedule);
  if (!stored) throw new Error("A stored schedule is of no known kind");
  return stored.kind.open(stored.expression, context, fieldName);
}

/** What stands in `cron(...)`, or null for another kind. */
export function cronOf(schedule: string): string | null {
  return /^cron\((.*)\)$/.exec(schedule)?.[1] ?? null;
}
