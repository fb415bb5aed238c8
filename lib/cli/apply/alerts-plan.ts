import { type NewAlerts, NewAlertsSchema } from "../../../shared/contract/alerts.ts";
import { parseFields } from "../../../shared/http/parse-fields.ts";
import { formatNameOf } from "../../../shared/reports/alert-formats/all-formats.ts";
import { refuse } from "../../../shared/rules/refusal.ts";
import { isJsonObject } from "../../../shared/runtime/json.ts";
import { maskUrl, requireTarget } from "../../../shared/sending/target-url.ts";
import type { Duecall } from "../../client/index.ts";

/** Masked URLs with their formats, or null for no alerts. */
export interface AlertsPlan {
  from: string | null;
  to: string | null;
}

export function checkedAlerts(fields: unknown): NewAlerts | null {
  if (fields === null) return null;
  if (!isJsonObject(fields)) refuse("alerts must be an object with a url, or null for none");
  const alerts = parseFields(NewAlertsSchema, fields, "field");
  requireTarget(alerts.url, "url");
  return alerts;
}

const nameOf = (url: string, format: string): string => (format === "json" ? url : `${url} as ${format}`);

export async function planAlerts(duecall: Duecall, desired: NewAlerts | null): Promise<AlertsPlan> {
  const current = await duecall.alerts.get();
  const wanted = desired && parseFields(NewAlertsSchema, desired, "field");
  return {
    from: current && nameOf(current.url, current.format),
    to: wanted && nameOf(maskUrl(wanted.url), formatNameOf(wanted)),
  };
}

/** Also where the plan shows no change, since two URLs can differ behind the same mask. */
export async function applyAlerts(duecall: Duecall, desired: NewAlerts | null): Promise<void> {
  await (desired ? duecall.alerts.put(desired) : duecall.alerts.delete());
}
