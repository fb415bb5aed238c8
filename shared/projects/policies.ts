import type { TagPolicy } from "../contract/replies.ts";
import { POLICY_DEFAULTS } from "../rules/policy-fields.ts";
import { applyPolicyChange, type PolicyBody, validateNewPolicy } from "../rules/policy-validation.ts";
import { ApiError } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { changeConfig, readConfig } from "./config.ts";
import { prepareForPolicy } from "./policies-for-calls.ts";
import { type ConditionalCall, checkPreconditions } from "./preconditions.ts";

/** The list is unpaged, and a Lambda's reply holds 6 MB. */
const MOST_POLICIES = 5000;

const notFound = (): ApiError => new ApiError("NotFound", "Tag policy not found");

/** Always later than the last change, so that a replace shows even within one millisecond. */
function nextUpdatedAt(services: Services, policy: TagPolicy): string {
  return new Date(Math.max(services.clock.now(), Date.parse(policy.updatedAt) + 1)).toISOString();
}

function replacing(policies: TagPolicy[], changed: TagPolicy): TagPolicy[] {
  return policies.map((policy) => (policy.id === changed.id ? changed : policy));
}

function withoutDefaults(policy: TagPolicy): object {
  const defaults: Record<string, unknown> = POLICY_DEFAULTS;
  return Object.fromEntries(Object.entries(policy).filter(([name, value]) => value !== defaults[name]));
}

export async function listPolicies(services: Services, projectId: string): Promise<TagPolicy[]> {
  return (await readConfig(services, projectId)).policies;
}

export async function putPolicy(
  services: Services,
  projectId: string,
  body: PolicyBody,
  { headers, audit }: ConditionalCall,
): Promise<TagPolicy> {
  const settings = validateNewPolicy(body);
  await prepareForPolicy(services, projectId, settings);
  const tags = [settings.tag];
  const version = randomToken(services.random);
  return changeConfig(services, projectId, ({ policies }) => {
    const existing = policies.find(({ tag }) => tag === settings.tag);
    if (existing?.version === version) return { content: {}, tags, result: existing };
    checkPreconditions(headers, existing, "policy");
    if (existing) {
      const result = { ...existing, ...settings, version, updatedAt: nextUpdatedAt(services, existing) };
      const change = { action: "policy.update", subject: result.tag, from: existing, to: result } as const;
      return { content: { policies: replacing(policies, result) }, tags, audited: [audit, change], result };
    }
    if (policies.length >= MOST_POLICIES) {
      throw new ApiError(
        "BadRequest",
        `A project can have at most ${MOST_POLICIES} policies; a pattern such as customer:* covers any number of tags`,
      );
    }
    const now = services.clock.now();
    const createdAt = new Date(now).toISOString();
    const result = {
      id: newId(now, services.random),
      projectId,
      ...settings,
      version,
      createdAt,
      updatedAt: createdAt,
    };
    const change = { action: "policy.create", subject: result.tag, to: withoutDefaults(result) } as const;
    return { content: { policies: [result, ...policies] }, tags, audited: [audit, change], result };
  });
}

export async function updatePolicy(
  services: Services,
  projectId: string,
  id: string,
  body: PolicyBody,
  { headers, audit }: ConditionalCall,
): Promise<TagPolicy> {
  await prepareForPolicy(services, projectId, body);
  const version = randomToken(services.random);
  return changeConfig(services, projectId, ({ policies }) => {
    const existing = policies.find((policy) => policy.id === id);
    if (!existing) throw notFound();
    if (existing.version === version) return { content: {}, tags: [existing.tag], result: existing };
    checkPreconditions(headers, existing, "policy");
    const result = {
      ...existing,
      ...applyPolicyChange(existing, body),
      version,
      updatedAt: nextUpdatedAt(services, existing),
    };
    if (policies.some((other) => other.tag === result.tag && other.id !== id)) {
      throw new ApiError("BadRequest", `tag '${result.tag}' already has a policy`, { field: "tag" });
    }
    const change = { action: "policy.update", subject: result.tag, from: existing, to: result } as const;
    const tags = [existing.tag, result.tag];
    return { content: { policies: replacing(policies, result) }, tags, audited: [audit, change], result };
  });
}

export function deletePolicy(
  services: Services,
  projectId: string,
  id: string,
  { headers, audit }: ConditionalCall,
): Promise<void> {
  return changeConfig(services, projectId, ({ policies }, isRepeat) => {
    const existing = policies.find((policy) => policy.id === id);
    if (!existing && isRepeat) return { content: {}, result: undefined };
    if (!existing) throw notFound();
    checkPreconditions(headers, existing, "policy");
    return {
      content: { policies: policies.filter((policy) => policy !== existing) },
      tags: [existing.tag],
      audited: [audit, { action: "policy.delete", subject: existing.tag, from: withoutDefaults(existing) }],
      result: undefined,
    };
  });
}
