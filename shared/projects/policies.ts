import type { Preconditions } from "../contract/preconditions.ts";
import type { TagPolicy } from "../contract/replies.ts";
import { applyPolicyChange, type PolicyBody, validateNewPolicy } from "../rules/policy-validation.ts";
import { ApiError } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { changeConfig, readConfig } from "./config.ts";
import { prepareForOrder } from "./ordered-tags.ts";
import { checkPreconditions } from "./preconditions.ts";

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

export async function listPolicies(services: Services, projectId: string): Promise<TagPolicy[]> {
  return (await readConfig(services, projectId)).policies;
}

export async function putPolicy(
  services: Services,
  projectId: string,
  body: PolicyBody,
  preconditions: Preconditions = {},
): Promise<TagPolicy> {
  const settings = validateNewPolicy(body);
  if (settings.ordered) await prepareForOrder(services, projectId);
  const tags = [settings.tag];
  const version = randomToken(services.random);
  return changeConfig(services, projectId, ({ policies }) => {
    const existing = policies.find(({ tag }) => tag === settings.tag);
    if (existing?.version !== version) checkPreconditions(preconditions, existing, "policy");
    if (existing) {
      const result = { ...existing, ...settings, version, updatedAt: nextUpdatedAt(services, existing) };
      return { content: { policies: replacing(policies, result) }, tags, result };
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
    return { content: { policies: [result, ...policies] }, tags, result };
  });
}

export async function updatePolicy(
  services: Services,
  projectId: string,
  id: string,
  body: PolicyBody,
  preconditions: Preconditions,
): Promise<TagPolicy> {
  if (body.ordered) await prepareForOrder(services, projectId);
  const version = randomToken(services.random);
  return changeConfig(services, projectId, ({ policies }) => {
    const existing = policies.find((policy) => policy.id === id);
    if (!existing) throw notFound();
    if (existing.version !== version) checkPreconditions(preconditions, existing, "policy");
    const result = {
      ...existing,
      ...applyPolicyChange(existing, body),
      version,
      updatedAt: nextUpdatedAt(services, existing),
    };
    if (policies.some((other) => other.tag === result.tag && other.id !== id)) {
      throw new ApiError("BadRequest", `tag '${result.tag}' already has a policy`, { field: "tag" });
    }
    return { content: { policies: replacing(policies, result) }, tags: [existing.tag, result.tag], result };
  });
}

export function deletePolicy(
  services: Services,
  projectId: string,
  id: string,
  preconditions: Preconditions,
): Promise<void> {
  return changeConfig(services, projectId, ({ policies }, isRepeat) => {
    const existing = policies.find((policy) => policy.id === id);
    if (existing) checkPreconditions(preconditions, existing, "policy");
    else if (!isRepeat) throw notFound();
    const tags = existing && [existing.tag];
    return { content: { policies: policies.filter((policy) => policy.id !== id) }, tags, result: undefined };
  });
}
