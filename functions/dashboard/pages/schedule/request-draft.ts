import type { TriggerItem } from "../../../../shared/client/types.ts";
import type { Method } from "../../../../shared/rules/trigger-input.ts";
import { METHODS } from "../../../../shared/rules/trigger-input.ts";
import { headersIn } from "../text/header-lines.ts";
import { scheduleOf, zoneNamedBy } from "../text/schedules.ts";
import { type FieldTexts, fieldsThatApply, textsOf, valuesOf } from "../triggers/field-texts.ts";

export interface RequestDraft extends FieldTexts {
  method: Method;
  url: string;
  headers: string;
  body: string;
  when: "now" | "delay" | "time" | "cron";
  delay: string;
  delayUnit: string;
  time: string;
  cron: string;
  timezone: string;
  runMissed: boolean;
  skipsOverlap: boolean;
}

export function emptyDraft(timezone: string): RequestDraft {
  return {
    method: "POST",
    url: "",
    headers: "",
    body: "",
    when: "now",
    delay: "5",
    delayUnit: "m",
    time: "",
    cron: "0 9 * * MON-FRI",
    timezone,
    ...textsOf(),
    runMissed: false,
    skipsOverlap: false,
  };
}

export function carriesBody(method: Method): boolean {
  return method !== "GET" && method !== "HEAD" && method !== "OPTIONS";
}

export function scheduledAtOf({ when, delay, delayUnit, time, cron }: RequestDraft): string {
  if (when === "delay") return delay === "" ? "" : `now | add ${Number(delay)}${delayUnit}`;
  if (when === "cron") return cron.trim() === "" ? "" : scheduleOf(cron);
  return when === "time" ? time : "now";
}

/** Where the form hides its own zone, that of the display reads an expiry. A schedule may name its own. */
export function zoneOf({ when, cron, timezone }: RequestDraft, displayZone: string): string | undefined {
  if (when === "now" || when === "delay") return displayZone;
  return when === "cron" && zoneNamedBy(scheduleOf(cron)) ? undefined : timezone.trim() || undefined;
}

/** Fields that the form hides are left out. */
export function itemOf(draft: RequestDraft, displayZone: string): TriggerItem {
  return {
    method: draft.method,
    url: draft.url.trim(),
    headers: headersIn(draft.headers),
    body: carriesBody(draft.method) && draft.body !== "" ? draft.body : undefined,
    scheduledAt: scheduledAtOf(draft),
    timezone: zoneOf(draft, displayZone),
    ...valuesOf(draft, fieldsThatApply(draft, draft.when === "cron"), undefined),
    runMissed: (draft.when === "time" && draft.runMissed) || undefined,
    overlap: draft.when === "cron" && draft.skipsOverlap ? "skip" : undefined,
  };
}

export const METHOD_LABELS = Object.fromEntries(METHODS.map((method) => [method, method])) as Record<
  Method,
  string
>;
