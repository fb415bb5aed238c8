import type { CallAudit, Change } from "../audit/call-audit.ts";
import { lastsAt } from "../model/pause.ts";
import { type StoredPolicy, withDefaults } from "../rules/policy-fields.ts";
import { indexPolicies, limitsOf, type PolicyIndex, policyOf } from "../rules/policy-resolution.ts";
import { isTag, patternPrefix } from "../rules/tags.ts";
import type { Services } from "../runtime/services.ts";
import { discardBlob } from "../store/blobs.ts";
import {
  type ChangedTag,
  type ConfigContent,
  type ConfigHead,
  readConfigContent,
  readConfigHead,
  saveConfig,
} from "../store/configs.ts";
import { type PolicyItem, readPolicyItems } from "../store/policy-items.ts";
import { retryRaces } from "../store/races.ts";
import { wake } from "../wake-ups/wake.ts";

/** A project's policies, signing secrets and pauses, as they were at `readAt` or later. */
export interface Config extends ConfigContent {
  head: ConfigHead;
  /** Its policies, with those of `items`. Asking it about a tag whose item was not read throws. */
  index: PolicyIndex;
  /** Of the tags that it was read for. */
  items: ReadonlyMap<string, PolicyItem | undefined>;
  readAt: number;
}

/** Past this many changed tags, waking every gate is simpler than listing them. */
const MOST_UNANNOUNCED = 20;

const lastRead = new WeakMap<Services, Map<string, Config>>();

function asOf(config: Config): Config {
  return { ...config, pauses: config.pauses.filter((pause) => lastsAt(pause, config.readAt)) };
}

/** Not whole before `withItems` has added to it. */
export function readDocument(services: Services, projectId: string): Promise<Config> {
  const configs = lastRead.get(services) ?? new Map<string, Config>();
  lastRead.set(services, configs);
  return retryRaces(services, async () => {
    const readAt = services.clock.now();
    const head = await readConfigHead(services, projectId);
    const known = configs.get(projectId);
    if (known?.head.revision === head.revision && known.head.changedAt === head.changedAt) {
      return asOf({ ...known, head, readAt });
    }
    const content = await readConfigContent(services, head);
    const policies = content.policies.map(withDefaults);
    const config = { ...content, policies, head, readAt, items: new Map(), index: indexPolicies(policies) };
    configs.set(projectId, config);
    return asOf(config);
  });
}

/** Those of the tags that may have an item. */
export function itemTagsOf({ head, index }: Config, tags: string[]): string[] {
  return head.hasPolicyItems ? [...new Set(tags)].filter((tag) => isTag(tag) && !index.byTag.get(tag)) : [];
}

export function withItems(document: Config, items: Config["items"]): Config {
  if (!document.head.hasPolicyItems) return document;
  const { index } = document;
  const get = (tag: string): StoredPolicy | undefined => {
    const policy = index.byTag.get(tag) ?? items.get(tag)?.policy;
    if (!policy && !items.has(tag) && isTag(tag)) throw new Error(`The policy of ${tag} has not been read`);
    return policy;
  };
  const hasHours = index.hasHours || [...items.values()].some((item) => item?.policy?.hours);
  return { ...document, items, index: { ...index, byTag: { get }, hasHours } };
}

async function readItemsFor(services: Services, document: Config, tags: string[]): Promise<Config> {
  if (!document.head.hasPolicyItems) return document;
  const wanted = itemTagsOf(document, tags);
  const items = await readPolicyItems(services, document.head.projectId, wanted);
  return withItems(document, new Map(wanted.map((tag, at) => [tag, items[at]])));
}

/** `tags` are all whose policies will be asked for. */
export async function readConfig(services: Services, projectId: string, tags: string[]): Promise<Config> {
  return readItemsFor(services, await readDocument(services, projectId), tags);
}

/** For what may follow a change late: the document is read only if this instance has never read it. */
export async function lastReadConfig(services: Services, projectId: string, tags: string[]): Promise<Config> {
  const document = lastRead.get(services)?.get(projectId) ?? (await readDocument(services, projectId));
  return readItemsFor(services, document, tags);
}

/** The policy of just that tag or pattern. */
export function ownPolicyIn({ index }: Config, tag: string): StoredPolicy | undefined {
  const prefix = patternPrefix(tag);
  return prefix === undefined ? index.byTag.get(tag) : index.byPrefix.get(prefix);
}

/** What a gate must know of the changes to its tag's policies. `revision` is another after each of them. */
export function changesFor(
  { head, items }: Config,
  tag: string,
): Pick<ConfigHead, "revision" | "changedAt" | "newlyOrdered"> {
  const item = items.get(tag);
  if (!item) return head;
  const since = item.unannounced?.orderedSince;
  return {
    revision: head.revision + item.changedAt,
    changedAt: Math.max(head.changedAt, item.changedAt),
    newlyOrdered: since === undefined ? head.newlyOrdered : [...(head.newlyOrdered ?? []), { tag, since }],
  };
}

interface ConfigChange<T> {
  content: Partial<ConfigContent>;
  /** The tags of the policies that change, whose waiting triggers must hear of it. */
  tags?: string[];
  /** Stored before the change, with the very state that the change replaces. */
  audited?: [CallAudit, Change];
  result: T;
}

/** A pattern is judged as a tag that only it and wider patterns match. */
function tagsToRevisit(
  { head, policies: before }: Config,
  { content: { policies = before }, tags = [] }: Omit<ConfigChange<unknown>, "result">,
  since: number,
): Pick<ConfigHead, "newlyOrdered" | "changedHours"> {
  const [index, after] = [indexPolicies(before), indexPolicies(policies)];
  function adding(
    listed: ChangedTag[] | undefined,
    isChanged: (tag: string) => unknown,
  ): ChangedTag[] | undefined {
    const added = [...new Set(tags.filter(isChanged))];
    const others = listed?.filter(({ tag }) => !added.includes(tag)) ?? [];
    return added.length > 0 ? [...others, ...added.map((tag) => ({ tag, since }))] : listed;
  }
  return {
    newlyOrdered: adding(
      head.newlyOrdered,
      (tag) => limitsOf(after, tag)?.isOrdered && !limitsOf(index, tag)?.isOrdered,
    ),
    changedHours: adding(
      head.changedHours,
      (tag) => (policyOf(after, tag)?.hours ?? null) !== (policyOf(index, tag)?.hours ?? null),
    ),
  };
}

/** One that has changed again since it was `done` stays. */
export function withoutDone(listed: ChangedTag[] | undefined, done: ChangedTag[]): ChangedTag[] | undefined {
  const left = listed?.filter(
    ({ tag, since }) => !done.some((other) => other.tag === tag && other.since === since),
  );
  return left?.length ? left : undefined;
}

/** Throws `LostRace`. */
export async function saveConfigChange(
  services: Services,
  config: Config,
  changed: Pick<ConfigChange<unknown>, "content" | "tags">,
): Promise<void> {
  const { head, policies, signingSecrets, pauses } = config;
  const unannounced = [...new Set([...head.unannounced, ...(changed.tags ?? [])])];
  const { projectId, changedAt } = await saveConfig(
    services,
    {
      ...head,
      revision: head.revision + 1,
      changedAt: services.clock.now(),
      unannounced: unannounced.length > MOST_UNANNOUNCED ? ["*"] : unannounced,
      ...tagsToRevisit(config, changed, services.clock.now()),
    },
    { policies, signingSecrets, pauses, ...changed.content },
  );
  if (unannounced.length > 0) await wake(services, [{ kind: "policies", projectId, at: changedAt }]);
  await discardBlob(services, head.content);
}

export function changeConfig<T>(
  services: Services,
  projectId: string,
  change: (current: ConfigContent, isRepeat: boolean) => ConfigChange<T>,
): Promise<T> {
  return retryRaces(services, async (isRepeat) => {
    const config = await readConfig(services, projectId, []);
    const changed = change(config, isRepeat);
    await changed.audited?.[0].intend(changed.audited[1]);
    await saveConfigChange(services, config, changed);
    return changed.result;
  });
}
