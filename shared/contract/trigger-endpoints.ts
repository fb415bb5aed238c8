import * as v from "valibot";
import type { Endpoints } from "./endpoint.ts";
import { described } from "./fields.ts";
import {
  ExecutionSchema,
  KeptResponseSchema,
  OverviewSchema,
  StoredRequestSchema,
  Time,
  TriggerSchema,
} from "./replies.ts";
import {
  ExecutionsQuerySchema,
  OverviewQuerySchema,
  PreviewQuerySchema,
  TriggersQuerySchema,
} from "./requests.ts";

export const NextCursor = described(v.nullable(v.string()), "Null only at the end.");

const KeptSince = v.optional(
  described(Time, "Only if part of the period is past retention: what ended before this is no longer kept."),
);

export const OneTrigger = v.strictObject({ trigger: TriggerSchema });

/** Reading triggers and their results. */
export const TRIGGER_ENDPOINTS = {
  listTriggers: {
    methods: ["GET"],
    path: "/triggers",
    summary: "List triggers, newest first or by due time",
    access: "any key",
    query: TriggersQuerySchema,
    reply: v.strictObject({ triggers: v.array(TriggerSchema), nextCursor: NextCursor, keptSince: KeptSince }),
  },
  getTrigger: {
    methods: ["GET"],
    path: "/triggers/{id}",
    summary: "Read a trigger",
    access: "any key",
    reply: OneTrigger,
  },
  getStoredRequest: {
    methods: ["GET"],
    path: "/triggers/{id}/request",
    summary: "Read a trigger's request, with the target's secrets",
    access: "admin key",
    reply: v.strictObject({ request: StoredRequestSchema }),
  },
  listExecutions: {
    methods: ["GET"],
    path: "/executions",
    summary: "List executions, newest first",
    access: "any key",
    query: ExecutionsQuerySchema,
    reply: v.strictObject({
      executions: v.array(ExecutionSchema),
      nextCursor: NextCursor,
      keptSince: KeptSince,
    }),
  },
  getResponse: {
    methods: ["GET"],
    path: "/executions/{id}/response",
    summary: "Read the whole response to an attempt of a trigger with keepResponse",
    access: "any key",
    reply: v.strictObject({ response: KeptResponseSchema }),
  },
  preview: {
    methods: ["GET"],
    path: "/preview",
    summary: "Show when a time or a cron would run",
    access: "any key",
    query: PreviewQuerySchema,
    reply: v.strictObject({ times: v.array(Time) }),
  },
  getOverview: {
    methods: ["GET"],
    path: "/overview",
    summary: "Read recent outcomes and lateness, and what is due next",
    access: "any key",
    query: OverviewQuerySchema,
    reply: OverviewSchema,
  },
} as const satisfies Endpoints;
