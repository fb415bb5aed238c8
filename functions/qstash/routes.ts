import type { Routes } from "./http/route.ts";
import { DLQ_ROUTES } from "./operations/dlq.ts";
import { FLOW_CONTROL_ROUTES } from "./operations/flow-control.ts";
import { KEY_ROUTES } from "./operations/keys.ts";
import { LOG_ROUTES } from "./operations/logs.ts";
import { MESSAGE_ROUTES } from "./operations/messages.ts";
import { PUBLISH_ROUTES } from "./operations/publish.ts";
import { QUEUE_ROUTES } from "./operations/queues.ts";
import { SCHEDULE_ROUTES } from "./operations/schedules.ts";
import { URL_GROUP_ROUTES } from "./operations/url-groups.ts";

export const ROUTES: Routes = {
  ...PUBLISH_ROUTES,
  ...MESSAGE_ROUTES,
  ...QUEUE_ROUTES,
  ...URL_GROUP_ROUTES,
  ...SCHEDULE_ROUTES,
  ...FLOW_CONTROL_ROUTES,
  ...DLQ_ROUTES,
  ...LOG_ROUTES,
  ...KEY_ROUTES,
};
