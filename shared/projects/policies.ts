import type { CallAudit } from "../audit/call-audit.ts";
import type { TagPolicy } from "../contract/replies.ts";
import { POLICY_DEFAULTS, type StoredPolicy, shownPolicy } from "../rules/policy-fields.ts";
import { applyPolicyChange, type PolicyBody, validateNewPolicy } from "../rules/policy-validation.ts";
import { ApiError } from "../runtime/errors.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { addTagOfPolicyId, deletePolicyId } from "../store/policy-items.ts";
import { LostRace, retryRaces } from "../store/races.ts";
import { type Config, ownPolicyIn, readConfig } from "./config.ts";
import { listOwnPolicies } from "./own-policies.ts";
import { prepareForPolicy } from "./policies-for-calls.ts";
import { type ConditionalCall, checkPreconditions } from "./preconditions.ts";
import {
  belongsInDocument,
  changedPolicy,
  changeOwnPolicy,
  findPolicyById,
  writePolicy,
} from "./write-policy.ts";

/** A Lambda's reply holds 6 MB. */
const POLICIES_PER_PAGE = 5000;

const notFound = (): ApiError => new ApiError("NotFound", "Tag policy not found");

function withoutDefaults(policy: TagPolicy): object {
  const defaults: Record<string, unknown> = POLICY_DEFAULTS;
  return Object.fromEntries(
    Object.entries(shownPolicy(policy)).filter(([name, value]) => value !== defaults[name]),
  );
}

async function intend(
  audit: CallAudit,
  from: StoredPolicy | undefined,
  to: StoredPolicy | undefined,
): Promise<void> {
  if (from && to) await audit.intend({ action: "policy.update", subject: to.tag, from, to });
  else if (to) await audit.intend({ action: "policy.create", subject: to.tag, to: withoutDefaults(to) });
  else if (from)
    await audit.intend({ action: "policy.delete", subject: from.tag, from: withoutDefaults(from) });
}

export async function listPolicies(
  services: Services,
  projectId: string,
  query: { tag?: string; cursor?: string },
): Promise<{ tagPolicies: TagPolicy[]; nextCursor?: string }> {
  const { policies, nextCursor } = await listOwnPolicies(services, projectId, {
    ...query,
    limit: POLICIES_PER_PAGE,
  });
  return { tagPolicies: policies.map(shownPolicy), ...(nextCursor && { nextCursor }) };
}

export async function putPolicy(
  services: Services,
  projectId: string,
  body: PolicyBody,
  { headers, audit }: ConditionalCall,
): Promise<TagPolicy> {
  const settings = validateNewPolicy(body);
  const beforeWrite = intend.bind(undefined, audit);
  const policy = await changeOwnPolicy(services, projectId, settings.tag, { beforeWrite }, (existing) => {
    checkPreconditions(headers, existing, "policy");
    return settings;
  });
  return shownPolicy(policy);
}

function refuseIfTaken(config: Config, { tag, id }: StoredPolicy): void {
  if ((ownPolicyIn(config, tag)?.id ?? id) !== id)
    throw new ApiError("BadRequest", `tag '${tag}' already has a policy`, { field: "tag" });
}

/** Gives the policy to its new tag, then takes it from the old one, so that no moment leaves both without limits. */
async function moveOutsideDocument(services: Services, policy: StoredPolicy): Promise<void> {
  const { projectId, id, tag } = policy;
  const config = await readConfig(services, projectId, [tag]);
  refuseIfTaken(config, policy);
  if (belongsInDocument(config, tag)) await addTagOfPolicyId(services, projectId, id, tag);
  await writePolicy(services, config, tag, policy, true);
  await findPolicyById(services, projectId, id);
}

export async function updatePolicy(
  services: Services,
  projectId: string,
  id: string,
  body: PolicyBody,
  { headers, audit }: ConditionalCall,
): Promise<TagPolicy> {
  await prepareForPolicy(services, projectId, body);
  const [version, whileMoving] = [randomToken(services.random), randomToken(services.random)];
  const policy = await retryRaces(services, async () => {
    const { policy: existing } = await findPolicyById(services, projectId, id);
    if (!existing) throw notFound();
    if (existing.version === version) return existing;
    if (existing.version !== whileMoving) checkPreconditions(headers, existing, "policy");
    const result = changedPolicy(services, existing, applyPolicyChange(existing, body), version);
    const config = await readConfig(services, projectId, [existing.tag, result.tag]);
    if (ownPolicyIn(config, existing.tag)?.version !== existing.version) throw new LostRace();
    refuseIfTaken(config, result);
    await intend(audit, existing, result);
    const isOneWrite =
      existing.tag === result.tag ||
      !config.head.hasPolicyItems ||
      [existing, result].every(({ tag }) => belongsInDocument(config, tag));
    if (isOneWrite) {
      await writePolicy(services, config, existing.tag, result);
      return result;
    }
    // A new version first, so that of two changes that were meant for the same one, only one goes on.
    await writePolicy(services, config, existing.tag, { ...existing, version: whileMoving }, true);
    await moveOutsideDocument(services, result);
    return result;
  });
  return shownPolicy(policy);
}

export function deletePolicy(
  services: Services,
  projectId: string,
  id: string,
  { headers, audit }: ConditionalCall,
): Promise<void> {
  return retryRaces(services, async (isRepeat) => {
    const { config, policy } = await findPolicyById(services, projectId, id);
    if (!policy && !isRepeat) throw notFound();
    if (policy) {
      checkPreconditions(headers, policy, "policy");
      await intend(audit, policy, undefined);
      await writePolicy(services, config, policy.tag, undefined);
    }
    if (config.head.hasPolicyItems) await deletePolicyId(services, projectId, id);
  });
}
