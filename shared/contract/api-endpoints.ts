import * as v from "valibot";
import { ACK_ENDPOINTS } from "./ack-endpoints.ts";
import { ALERT_ENDPOINTS } from "./alerts.ts";
import { AUDIT_ENDPOINTS } from "./audit.ts";
import { CHANGE_ENDPOINTS } from "./change-endpoints.ts";
import { forAnyone } from "./endpoint.ts";
import { FLOW_ENDPOINTS } from "./flow-endpoints.ts";
import { PORTAL_ENDPOINTS } from "./portal.ts";
import { PROJECT_ENDPOINTS } from "./project-endpoints.ts";
import { QSTASH_KEY_ENDPOINTS } from "./qstash-keys.ts";
import { SECRET_ENDPOINTS } from "./secrets.ts";
import { TRIGGER_ENDPOINTS } from "./trigger-endpoints.ts";

/** What the `api` function serves. */
export const API_ENDPOINTS = {
  ...TRIGGER_ENDPOINTS,
  ...CHANGE_ENDPOINTS,
  ...PROJECT_ENDPOINTS,
  ...FLOW_ENDPOINTS,
  ...SECRET_ENDPOINTS,
  ...QSTASH_KEY_ENDPOINTS,
  ...ALERT_ENDPOINTS,
  ...ACK_ENDPOINTS,
  ...AUDIT_ENDPOINTS,
  ...PORTAL_ENDPOINTS,
  getOpenApi: forAnyone("GET", "/openapi.json", {
    summary: "Read this document",
    query: "ignored",
    reply: v.looseObject({ openapi: v.string() }),
  }),
};
