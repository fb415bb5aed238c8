import type { PolicySettings, StoredPolicy } from "../rules/policy-fields.ts";
import { limitsOf } from "../rules/policy-resolution.ts";
import { patternPrefix } from "../rules/tags.ts";
import { ApiError } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { saveConfigHead } from "../store/configs.ts";
import {
  addTagOfPolicyId,
  deletePolicyId,
  readTagsOfPolicyId,
  savePolicyItem,
} from "../store/policy-items.ts";
import { retryRaces } from "../store/races.ts";
import { wake } from "../wake-ups/wake.ts";
import { saveConfigChange } from "./change-config.ts";
import { type Config, ownPolicyIn, readConfig } from "./config.ts";
import { prepareForPolicy } from "./policies-for-calls.ts";

/**
 * Patterns, and a project's first policies, are in its configuration's document. Later ones are items of their own.
 * From the first item on, the document gains no exact tag, so no race can give a tag two policies.
 */

/** Each change rewrites the whole document, and each executor reads it. */
const MOST_IN_DOCUMENT = { exactTags: 200, all: 5000 };

export function belongsInDocument({ head, policies }: Config, tag: string): boolean {
  return (
    patternPrefix(tag) !== undefined ||
    policies.some((policy) => policy.tag === tag) ||
    (!head.hasPolicyItems && policies.length < MOST_IN_DOCUMENT.exactTags)
  );
}

/** Throws `LostRace`. */
async function allowPolicyItems(services: Services, config: Config): Promise<void> {
  const { head } = config;
  if (head.hasPolicyItems) return;
  const changedAt = services.clock.now();
  await saveConfigHead(services, { ...head, hasPolicyItems: true, revision: head.revision + 1, changedAt });
}

async function writeInDocument(
  services: Services,
  config: Config,
  tag: string,
  policy?: StoredPolicy,
): Promise<void> {
  const isNew = !ownPolicyIn(config, tag);
  const others = config.policies.flatMap((other) => (other.tag === tag ? (policy ?? []) : other));
  if (isNew && others.length >= MOST_IN_DOCUMENT.all)
    throw new ApiError("BadRequest", `A project can have at most ${MOST_IN_DOCUMENT.all} patterns`);
  const policies = isNew && policy ? [policy, ...others] : others;
  await saveConfigChange(services, config, { content: { policies }, tags: [tag, policy?.tag ?? tag] });
}

/**
 * Replaces or removes the policy that `config` has for the tag. With `isMoving`, an executor sees to it that only one
 * tag keeps the policy's id. Throws `LostRace`.
 */
export async function writePolicy(
  services: Services,
  config: Config,
  tag: string,
  policy: StoredPolicy | undefined,
  isMoving = false,
): Promise<void> {
  if (belongsInDocument(config, tag)) return writeInDocument(services, config, tag, policy);
  const { projectId } = config.head;
  await allowPolicyItems(services, config);
  const before = config.items.get(tag);
  if (policy && policy.id !== before?.policy?.id) await addTagOfPolicyId(services, projectId, policy.id, tag);
  const changedAt = Math.max(services.clock.now(), (before?.changedAt ?? 0) + 1);
  const unannounced = {
    ...before?.unannounced,
    ...(policy?.ordered && !limitsOf(config.index, tag)?.isOrdered && { orderedSince: changedAt }),
    ...((policy?.hours ?? null) !== (before?.policy?.hours ?? null) && { hoursSince: changedAt }),
    ...(isMoving && { movingId: policy?.id }),
  };
  await savePolicyItem(services, { ...before, projectId, tag, policy, changedAt, unannounced });
  await wake(services, [{ kind: "policies", projectId, tag, at: changedAt }]);
}

/** A rename writes the new tag's policy before it removes the old one's. This finishes any that is halfway. */
export function findPolicyById(
  services: Services,
  projectId: string,
  id: string,
): Promise<{ config: Config; policy?: StoredPolicy }> {
  return retryRaces(services, async () => {
    for (;;) {
      const { head, policies } = await readConfig(services, projectId, []);
      const listed = head.hasPolicyItems ? await readTagsOfPolicyId(services, projectId, id) : [];
      const unlisted = policies.flatMap((policy) =>
        policy.id === id && !listed.includes(policy.tag) ? policy.tag : [],
      );
      const tags = [...unlisted, ...listed];
      const config = await readConfig(services, projectId, tags);
      const [oldest, newer] = tags
        .flatMap((tag) => ownPolicyIn(config, tag) ?? [])
        .filter((policy) => policy.id === id);
      if (!oldest || !newer) return { config, policy: oldest };
      await writePolicy(services, config, oldest.tag, undefined);
    }
  });
}

type NewSettings = PolicySettings & Pick<StoredPolicy, "notes">;

/** Its `updatedAt` is always later than the last, so that a change shows even within one millisecond. */
export function changedPolicy(
  services: Services,
  before: StoredPolicy,
  settings: NewSettings,
  version: string,
): StoredPolicy {
  const updatedAt = new Date(Math.max(services.clock.now(), Date.parse(before.updatedAt) + 1)).toISOString();
  return { ...before, ...settings, version, updatedAt };
}

interface ChangeOptions {
  /** Makes a new policy an item, however few the project has so far. */
  isOneOfMany?: boolean;
  beforeWrite?(from: StoredPolicy | undefined, to: StoredPolicy | undefined): Promise<void>;
}

/** `change` gives the tag's new settings, undefined for no policy, or `current` to write nothing. It may be asked again. */
export async function changeOwnPolicy<Settings extends NewSettings | undefined>(
  services: Services,
  projectId: string,
  tag: string,
  { isOneOfMany, beforeWrite }: ChangeOptions,
  change: (current: StoredPolicy | undefined) => Settings,
): Promise<StoredPolicy | Extract<Settings, undefined>> {
  const now = services.clock.now();
  const createdAt = new Date(now).toISOString();
  const created = { id: newId(now, services.random), projectId, version: randomToken(services.random) };
  let usedId: string | undefined;
  const result = await retryRaces(services, async () => {
    let config = await readConfig(services, projectId, [tag]);
    if (isOneOfMany && !config.head.hasPolicyItems) {
      await allowPolicyItems(services, config);
      config = await readConfig(services, projectId, [tag]);
    }
    const current = ownPolicyIn(config, tag);
    const settings = current?.version === created.version ? current : change(current);
    if (settings === current) return current;
    const policy =
      settings &&
      (current
        ? changedPolicy(services, current, settings, created.version)
        : { ...created, ...settings, createdAt, updatedAt: createdAt });
    if (policy) await prepareForPolicy(services, projectId, policy);
    await beforeWrite?.(current, policy);
    if (!(current && policy) && !belongsInDocument(config, tag)) usedId = (current ?? policy)?.id;
    await writePolicy(services, config, tag, policy);
    return policy;
  });
  if (usedId && usedId !== result?.id) await deletePolicyId(services, projectId, usedId);
  return result as StoredPolicy | Extract<Settings, undefined>;
}
