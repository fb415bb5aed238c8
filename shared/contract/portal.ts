import * as v from "valibot";
import { Text } from "../rules/text-schemas.ts";
import { forAnyKey } from "./endpoint.ts";
import { described } from "./fields.ts";
import { Time } from "./replies.ts";

const MOST_SECONDS = 7 * 24 * 3600;
const LIFETIME = `must be a whole number from 1 to ${MOST_SECONDS} (7 days)`;

const NewPortalKeySchema = v.strictObject({
  tag: described(Text, "The one tag whose triggers it reads, such as `customer:812`."),
  expiresInSeconds: v.nullish(
    v.pipe(v.number(), v.integer(LIFETIME), v.minValue(1, LIFETIME), v.maxValue(MOST_SECONDS, LIFETIME)),
    3600,
  ),
  mayReplay: v.nullish(v.boolean(), false),
});
export type NewPortalKey = v.InferInput<typeof NewPortalKeySchema>;

const PortalKeySchema = v.strictObject({
  apiKey: v.string(),
  url: described(v.string(), "The customer's page. It holds the key, and may be framed."),
  expiresAt: Time,
});
export type PortalKey = v.InferOutput<typeof PortalKeySchema>;

const PortalSchema = v.strictObject({ tag: v.string(), mayReplay: v.boolean(), expiresAt: Time });
export type Portal = v.InferOutput<typeof PortalSchema>;

export const PORTAL_ENDPOINTS = {
  createPortalKey: forAnyKey("POST", "/portal-keys", {
    summary: "Create a short-lived key with which a customer reads the triggers of one tag",
    body: NewPortalKeySchema,
    reply: PortalKeySchema,
  }),
  getPortal: forAnyKey("GET", "/portal", {
    summary: "Read what the calling portal key may do. Null for any other key",
    reply: v.strictObject({ portal: v.nullable(PortalSchema) }),
  }),
};
