import * as v from "valibot";
import { Name, oneOf, Text } from "../rules/text-schemas.ts";
import { forAdminKey } from "./endpoint.ts";
import { described, QueryTime } from "./fields.ts";
import { NextCursor, Time } from "./replies.ts";
import { PageQuerySchema } from "./requests.ts";

const ACTIONS = {
  policy: ["create", "update", "delete"],
  pause: ["create", "update", "delete"],
  hold: ["release"],
  trigger: ["update", "run", "backfill", "replay", "dismiss", "cancel", "pause", "resume", "erase"],
  triggers: ["declare", "update", "replay", "dismiss", "cancel", "erase"],
  key: ["create", "revoke"],
  "portal-key": ["create"],
  credential: ["set", "update", "delete"],
  "signing-secret": ["create", "delete"],
  alerts: ["set", "test", "delete"],
  queue: ["set", "delete"],
  "flow-key": ["update", "reset"],
  "url-group": ["set", "delete"],
  schedule: ["set", "pause", "resume", "delete"],
  "qstash-keys": ["set", "rotate"],
  project: ["create", "delete"],
} as const;

type Subject = keyof typeof ACTIONS;
export type AuditAction = { [Of in Subject]: `${Of}.${(typeof ACTIONS)[Of][number]}` }[Subject];

export const AUDIT_ACTIONS = Object.entries(ACTIONS).flatMap(([subject, verbs]) =>
  verbs.map((verb) => `${subject}.${verb}` as AuditAction),
);

export const AuditEntrySchema = v.strictObject({
  id: v.string(),
  at: Time,
  keyId: described(v.nullable(v.string()), "Null for what was done with AWS credentials."),
  keyName: v.string(),
  action: v.picklist(AUDIT_ACTIONS),
  subject: described(
    v.nullable(v.string()),
    "A tag, an id, a scope or a filter. Null for the whole project.",
  ),
  changes: v.record(v.string(), v.strictObject({ from: v.unknown(), to: v.unknown() })),
  unconfirmed: v.optional(
    described(v.literal(true), "The call is under way or broke off, so it may have done less."),
  ),
});
export type AuditEntry = v.InferOutput<typeof AuditEntrySchema>;

export const AuditQuerySchema = v.strictObject({
  since: v.optional(described(QueryTime, "The earliest `at`, as a time such as `now | add -1d`.")),
  until: v.optional(described(QueryTime, "The latest `at`.")),
  action: v.optional(oneOf(AUDIT_ACTIONS)),
  keyId: v.optional(Text),
  subject: v.optional(described(Name, "Exactly this one, such as a policy's tag.")),
  ...PageQuerySchema.entries,
});

export const AUDIT_ENDPOINTS = {
  listAuditEntries: forAdminKey("GET", "/audit", {
    summary: "List who changed what, newest first",
    query: AuditQuerySchema,
    reply: v.strictObject({ entries: v.array(AuditEntrySchema), nextCursor: NextCursor }),
  }),
};
