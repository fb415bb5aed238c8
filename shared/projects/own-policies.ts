import { isDeepStrictEqual } from "node:util";
import { decodeCursor, encodeCursor } from "../contract/paging.ts";
import { POLICY_DEFAULTS, type PolicyValues, type StoredPolicy } from "../rules/policy-fields.ts";
import { policyCovers } from "../rules/policy-resolution.ts";
import { applyPolicyChange } from "../rules/policy-validation.ts";
import { isTag, patternPrefix } from "../rules/tags.ts";
import { compareText } from "../runtime/collections.ts";
import type { Services } from "../runtime/services.ts";
import { listPolicyItems } from "../store/policy-items.ts";
import { ownPolicyIn, readConfig } from "./config.ts";
import { changeOwnPolicy } from "./write-policy.ts";

/** Policies by their tags, for code that keeps limits of its own in them. None of this is audited. */

export async function readOwnPolicy(
  services: Services,
  projectId: string,
  tag: string,
): Promise<StoredPolicy | undefined> {
  return ownPolicyIn(await readConfig(services, projectId, [tag]), tag);
}

/**
 * Lays a change over the tag's policy, or creates one, even one with no effect. Costs only two reads if nothing differs.
 * It binds every trigger that is stored after this returns.
 */
export function ensurePolicy(
  services: Services,
  projectId: string,
  tag: string,
  changeFor: (current: StoredPolicy | undefined) => Partial<PolicyValues> & Pick<StoredPolicy, "notes">,
): Promise<StoredPolicy> {
  return changeOwnPolicy(services, projectId, tag, { isOneOfMany: true }, (current) => {
    const { notes = current?.notes, ...change } = changeFor(current);
    const settings = {
      ...applyPolicyChange(current ?? { tag, ...POLICY_DEFAULTS }, change),
      ...(notes && { notes }),
    };
    return current && isDeepStrictEqual(current, { ...current, ...settings }) ? current : settings;
  });
}

export async function removePolicy(services: Services, projectId: string, tag: string): Promise<void> {
  await changeOwnPolicy(services, projectId, tag, {}, () => undefined);
}

/** Those that `tag` covers, each page newest first. The first page also has all that the configuration's document holds. */
export async function listOwnPolicies(
  services: Services,
  projectId: string,
  { tag = "*", cursor, limit }: { tag?: string; cursor?: string; limit: number },
): Promise<{ policies: StoredPolicy[]; nextCursor: string | null }> {
  const after = decodeCursor(cursor, (text) => isTag(text.trimEnd()));
  const config = await readConfig(services, projectId, [tag]);
  const prefix = patternPrefix(tag);
  if (prefix === undefined) return { policies: [ownPolicyIn(config, tag) ?? []].flat(), nextCursor: null };
  const inDocument = after ? [] : config.policies.filter((policy) => policyCovers(tag, policy.tag));
  if (!config.head.hasPolicyItems) return { policies: inDocument, nextCursor: null };
  const range = { prefix, after, limit: Math.max(1, limit - inDocument.length) };
  const { policies, resumeAfter } = await listPolicyItems(services, projectId, range);
  return {
    policies: [...policies, ...inDocument].sort((a, b) => compareText(b.createdAt, a.createdAt)),
    nextCursor: encodeCursor(resumeAfter),
  };
}
