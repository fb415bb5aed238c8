import * as v from "valibot";
import { ALERT_FORMAT_NAMES } from "../model/alert.ts";
import { oneOf, Text } from "../rules/text-schemas.ts";
import { forAdminKey } from "./endpoint.ts";
import { described } from "./fields.ts";
import { Count, Ok, Time, TriggerSchema } from "./replies.ts";

export const NewAlertsSchema = v.strictObject({
  url: described(Text, "Gets one POST after each minute with bad news, such as a Slack incoming webhook."),
  format: v.nullish(described(oneOf(ALERT_FORMAT_NAMES), "By default that of the URL's host, else `json`.")),
});
export type NewAlerts = v.InferInput<typeof NewAlertsSchema>;

const AlertAnswerSchema = v.strictObject({
  responseStatus: v.nullable(Count),
  errorMessage: v.nullable(described(v.string(), "Why there is no status.")),
});
export type AlertAnswer = v.InferOutput<typeof AlertAnswerSchema>;

const AlertDeliverySchema = v.strictObject({ at: Time, ...AlertAnswerSchema.entries });
export type AlertDelivery = v.InferOutput<typeof AlertDeliverySchema>;

export const AlertSettingsSchema = v.strictObject({
  url: described(v.string(), "Masked as a trigger's is."),
  format: v.picklist(ALERT_FORMAT_NAMES),
  updatedAt: Time,
  lastDelivery: v.nullable(
    described(AlertDeliverySchema, "The latest attempt to send an alert or a test to this URL."),
  ),
});
export type AlertSettings = v.InferOutput<typeof AlertSettingsSchema>;

/** The body of an alert in the format `json`. */
export const AlertMessageSchema = v.strictObject({
  text: v.string(),
  since: Time,
  until: Time,
  deadLetters: Count,
  expired: Count,
  missedRuns: Count,
  skipped: Count,
  failedCallbacks: Count,
  heldTags: v.array(v.string()),
  examples: v.array(TriggerSchema),
});
export type AlertMessage = v.InferOutput<typeof AlertMessageSchema>;

export const ALERT_ENDPOINTS = {
  getAlerts: forAdminKey("GET", "/alerts", {
    summary: "Read where alerts go, if anywhere",
    reply: v.strictObject({ alerts: v.nullable(AlertSettingsSchema) }),
  }),
  putAlerts: forAdminKey("PUT", "/alerts", {
    summary: "Send alerts about dead letters, expiries, missed runs and held tags to a URL",
    body: NewAlertsSchema,
    reply: v.strictObject({ alerts: AlertSettingsSchema }),
  }),
  testAlerts: forAdminKey("POST", "/alerts/test", {
    summary: "Send an alert now, and tell how it was answered",
    reply: AlertAnswerSchema,
  }),
  deleteAlerts: forAdminKey("DELETE", "/alerts", {
    summary: "Stop alerts",
    reply: Ok,
  }),
};
