import * as v from "valibot";
import { NewPolicySchema, PolicyBodySchema } from "../rules/policy-validation.ts";
import { Name, oneOf, Text } from "../rules/text-schemas.ts";
import { forAdminKey, forAnyKey } from "./endpoint.ts";
import { described } from "./fields.ts";
import { IfMatchSchema, PreconditionsSchema } from "./preconditions.ts";
import {
  KEY_ROLES,
  KeySchema,
  NextCursor,
  Ok,
  ProjectReplySchema,
  TagPolicySchema,
  TagStatusSchema,
} from "./replies.ts";
import { BatchHeadersSchema, PageQuerySchema } from "./requests.ts";

const OnePolicy = v.strictObject({ tagPolicy: TagPolicySchema });

/** A project's policies, tags and keys. */
export const PROJECT_ENDPOINTS = {
  getProject: forAnyKey("GET", "/project", {
    summary: "Read the key's project and what is left of its quota",
    reply: ProjectReplySchema,
  }),
  listPolicies: forAnyKey("GET", "/tag-policies", {
    summary: "List the policies, 5,000 at a time, each page newest first",
    // TimeTriggers ignores any query here.
    query: v.object({
      tag: v.optional(described(Text, "Only that tag's own policy, or all that a pattern covers.")),
      cursor: v.optional(v.string()),
    }),
    reply: v.strictObject({
      tagPolicies: v.array(TagPolicySchema),
      nextCursor: v.optional(described(v.string(), "Only there if more follow.")),
    }),
  }),
  putPolicy: forAnyKey("POST", "/tag-policies", {
    summary: "Create a tag's policy, or replace it whole",
    headers: PreconditionsSchema,
    body: NewPolicySchema,
    checksBodyBeforeKey: true,
    reply: OnePolicy,
  }),
  updatePolicy: forAnyKey("PUT", "/tag-policies/{id}", {
    summary: "Change some of a policy's fields",
    headers: IfMatchSchema,
    body: PolicyBodySchema,
    checksBodyBeforeKey: true,
    reply: OnePolicy,
  }),
  deletePolicy: forAnyKey("DELETE", "/tag-policies/{id}", {
    summary: "Delete a policy",
    headers: IfMatchSchema,
    reply: Ok,
  }),
  listWaitingTags: forAnyKey("GET", "/tags", {
    summary: "List the tags that are held, or that triggers are waiting for",
    query: PageQuerySchema,
    reply: v.strictObject({ tags: v.array(TagStatusSchema), nextCursor: NextCursor }),
  }),
  getTagStatus: forAnyKey("GET", "/tags/{tag+}", {
    summary: "Read how much of a tag's limits is in use",
    reply: TagStatusSchema,
  }),
  listKeys: forAdminKey("GET", "/keys", {
    summary: "List every API key",
    query: "ignored",
    reply: v.strictObject({ keys: v.array(KeySchema), nextCursor: v.null() }),
  }),
  createKey: forAdminKey("POST", "/keys", {
    summary: "Create an API key, which is shown only in this reply",
    headers: BatchHeadersSchema,
    body: v.strictObject({ name: Name, role: v.nullish(oneOf(KEY_ROLES), "standard") }),
    reply: v.strictObject({ key: KeySchema, apiKey: v.string() }),
  }),
  revokeKey: forAdminKey("DELETE", "/keys/{id}", {
    summary: "Revoke an API key",
    reply: Ok,
  }),
};
