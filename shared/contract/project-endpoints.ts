import * as v from "valibot";
import { NewPolicySchema, PolicyBodySchema } from "../rules/policy-validation.ts";
import { Text } from "../rules/text-schemas.ts";
import type { Endpoints } from "./endpoint.ts";
import { described } from "./fields.ts";
import { IfMatchSchema, PreconditionsSchema } from "./preconditions.ts";
import { KeySchema, Ok, ProjectReplySchema, TagPolicySchema, TagStatusSchema } from "./replies.ts";
import { BatchHeadersSchema, NewKeySchema, PageQuerySchema } from "./requests.ts";
import { NextCursor } from "./trigger-endpoints.ts";

const OnePolicy = v.strictObject({ tagPolicy: TagPolicySchema });

/** A project's policies, tags and keys. */
export const PROJECT_ENDPOINTS = {
  getProject: {
    methods: ["GET"],
    path: "/project",
    summary: "Read the key's project and what is left of its quota",
    access: "any key",
    reply: ProjectReplySchema,
  },
  listPolicies: {
    methods: ["GET"],
    path: "/tag-policies",
    summary: "List the policies, 5,000 at a time, each page newest first",
    access: "any key",
    // TimeTriggers ignores any query here.
    query: v.object({
      tag: v.optional(described(Text, "Only that tag's own policy, or all that a pattern covers.")),
      cursor: v.optional(v.string()),
    }),
    reply: v.strictObject({
      tagPolicies: v.array(TagPolicySchema),
      nextCursor: v.optional(described(v.string(), "Only there if more follow.")),
    }),
  },
  putPolicy: {
    methods: ["POST"],
    path: "/tag-policies",
    summary: "Create a tag's policy, or replace it whole",
    access: "any key",
    headers: PreconditionsSchema,
    body: NewPolicySchema,
    checksBodyBeforeKey: true,
    reply: OnePolicy,
  },
  updatePolicy: {
    methods: ["PUT"],
    path: "/tag-policies/{id}",
    summary: "Change some of a policy's fields",
    access: "any key",
    headers: IfMatchSchema,
    body: PolicyBodySchema,
    checksBodyBeforeKey: true,
    reply: OnePolicy,
  },
  deletePolicy: {
    methods: ["DELETE"],
    path: "/tag-policies/{id}",
    summary: "Delete a policy",
    access: "any key",
    headers: IfMatchSchema,
    reply: Ok,
  },
  listWaitingTags: {
    methods: ["GET"],
    path: "/tags",
    summary: "List the tags that are held, or that triggers are waiting for",
    access: "any key",
    query: PageQuerySchema,
    reply: v.strictObject({ tags: v.array(TagStatusSchema), nextCursor: NextCursor }),
  },
  getTagStatus: {
    methods: ["GET"],
    path: "/tags/{tag+}",
    summary: "Read how much of a tag's limits is in use",
    access: "any key",
    reply: TagStatusSchema,
  },
  listKeys: {
    methods: ["GET"],
    path: "/keys",
    summary: "List every API key",
    access: "admin key",
    query: "ignored",
    reply: v.strictObject({ keys: v.array(KeySchema), nextCursor: v.null() }),
  },
  createKey: {
    methods: ["POST"],
    path: "/keys",
    summary: "Create an API key, which is shown only in this reply",
    access: "admin key",
    headers: BatchHeadersSchema,
    body: NewKeySchema,
    reply: v.strictObject({ key: KeySchema, apiKey: v.string() }),
  },
  revokeKey: {
    methods: ["DELETE"],
    path: "/keys/{id}",
    summary: "Revoke an API key",
    access: "admin key",
    reply: Ok,
  },
} as const satisfies Endpoints;
