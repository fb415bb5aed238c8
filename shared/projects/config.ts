import type { CallAudit, Change } from "../audit/call-audit.ts";
import { lastsAt } from "../model/pause.ts";
import { withDefaults } from "../rules/policy-fields.ts";
import { indexPolicies, limitsOf, type PolicyIndex, policyOf } from "../rules/policy-resolution.ts";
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
import { retryRaces } from "../store/races.ts";
import { wake } from "../wake-ups/wake.ts";

/** A project's policies, signing secrets and pauses, as they were at `readAt` or later. */
export interface Config extends ConfigContent {
  head: ConfigHead;
  index: PolicyIndex;
  readAt: number;
}

/** Past this many changed tags, waking every gate is simpler than listing them. */
const MOST_UNANNOUNCED = 20;

const lastRead = new WeakMap<Services, Map<string, Config>>();

function asOf(config: Config): Config {
  return { ...config, pauses: config.pauses.filter((pause) => lastsAt(pause, config.readAt)) };
}

export function readConfig(services: Services, projectId: string): Promise<Config> {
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
    const config = { ...content, policies, head, readAt, index: indexPolicies(policies) };
    configs.set(projectId, config);
    return asOf(config);
  });
}

/** For what may follow a change late: it is read only if this instance has never read it. */
export async function lastReadConfig(services: Services, projectId: string): Promise<Config> {
  return lastRead.get(services)?.get(projectId) ?? readConfig(services, projectId);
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
  { head, index }: Config,
  { content: { policies }, tags = [] }: ConfigChange<unknown>,
  since: number,
): Pick<ConfigHead, "newlyOrdered" | "changedHours"> {
  const after = policies ? indexPolicies(policies) : index;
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

export function changeConfig<T>(
  services: Services,
  projectId: string,
  change: (current: ConfigContent, isRepeat: boolean) => ConfigChange<T>,
): Promise<T> {
  return retryRaces(services, async (isRepeat) => {
    const config = await readConfig(services, projectId);
    const { head, policies, signingSecrets, pauses } = config;
    const changed = change({ policies, signingSecrets, pauses }, isRepeat);
    const { content, tags = [], audited, result } = changed;
    await audited?.[0].intend(audited[1]);
    const unannounced = [...new Set([...head.unannounced, ...tags])];
    const saved = await saveConfig(
      services,
      {
        ...head,
        revision: head.revision + 1,
        changedAt: services.clock.now(),
        unannounced: unannounced.length > MOST_UNANNOUNCED ? ["*"] : unannounced,
        ...tagsToRevisit(config, changed, services.clock.now()),
      },
      { policies, signingSecrets, pauses, ...content },
    );
    if (unannounced.length > 0) await wake(services, [{ kind: "policies", projectId, at: saved.changedAt }]);
    await discardBlob(services, head.content);
    return result;
  });
}
