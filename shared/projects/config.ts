import { lastsAt } from "../model/pause.ts";
import { type StoredPolicy, withDefaults } from "../rules/policy-fields.ts";
import { indexPolicies, type PolicyIndex } from "../rules/policy-resolution.ts";
import { isTag, patternPrefix } from "../rules/tags.ts";
import { perInstance, type Services } from "../runtime/services.ts";
import { type ConfigContent, type ConfigHead, readConfigContent, readConfigHead } from "../store/configs.ts";
import { type PolicyItem, readPolicyItems } from "../store/policy-items.ts";
import { retryRaces } from "../store/races.ts";

/** A project's policies, signing secrets and pauses, as they were at `readAt` or later. */
export interface Config extends ConfigContent {
  head: ConfigHead;
  /** Its policies, with those of `items`. Asking it about a tag whose item was not read throws. */
  index: PolicyIndex;
  /** Of the tags that it was read for. */
  items: ReadonlyMap<string, PolicyItem | undefined>;
  readAt: number;
}

const lastRead = perInstance(() => new Map<string, Config>());

function asOf(config: Config): Config {
  return { ...config, pauses: config.pauses.filter((pause) => lastsAt(pause, config.readAt)) };
}

/** Not whole before `withItems` has added to it. */
export function readDocument(services: Services, projectId: string): Promise<Config> {
  const configs = lastRead(services);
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

/** Adds the items that the tags may have. `read` gives them in the order asked. */
export async function withItems(
  document: Config,
  tags: string[],
  read: (tags: string[]) => Promise<(PolicyItem | undefined)[]>,
): Promise<Config> {
  const { head, index } = document;
  if (!head.hasPolicyItems) return document;
  const wanted = [...new Set(tags)].filter((tag) => isTag(tag) && !index.byTag.get(tag));
  const found = await read(wanted);
  const items = new Map(wanted.map((tag, at) => [tag, found[at]]));
  const get = (tag: string): StoredPolicy | undefined => {
    const policy = index.byTag.get(tag) ?? items.get(tag)?.policy;
    if (!policy && !items.has(tag) && isTag(tag)) throw new Error(`The policy of ${tag} has not been read`);
    return policy;
  };
  const hasHours = index.hasHours || [...items.values()].some((item) => item?.policy?.hours);
  return { ...document, items, index: { ...index, byTag: { get }, hasHours } };
}

/** `tags` are all whose policies will be asked for. */
export async function readConfig(services: Services, projectId: string, tags: string[]): Promise<Config> {
  const document = await readDocument(services, projectId);
  return withItems(document, tags, (wanted) => readPolicyItems(services, projectId, wanted));
}

/** For what may follow a change late: the document is read only if this instance has never read it. */
export async function lastReadConfig(services: Services, projectId: string, tags: string[]): Promise<Config> {
  const document = lastRead(services).get(projectId) ?? (await readDocument(services, projectId));
  return withItems(document, tags, (wanted) => readPolicyItems(services, projectId, wanted));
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
