import { indexPolicies, limitsOf, policyOf } from "../rules/policy-resolution.ts";
import type { Services } from "../runtime/services.ts";
import { discardBlob } from "../store/blobs.ts";
import { type ChangedTag, type ConfigContent, type ConfigHead, saveConfig } from "../store/configs.ts";
import { retryRaces } from "../store/races.ts";
import { wake } from "../wake-ups/wake.ts";
import { type Config, readConfig } from "./config.ts";

/** Past this many changed tags, waking every gate is simpler than listing them. */
const MOST_UNANNOUNCED = 20;

interface ConfigChange<T> {
  content: Partial<ConfigContent>;
  /** The tags of the policies that change, whose waiting triggers must hear of it. */
  tags?: string[];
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
  change: (current: ConfigContent, isRepeat: boolean) => ConfigChange<T> | Promise<ConfigChange<T>>,
): Promise<T> {
  return retryRaces(services, async (isRepeat) => {
    const config = await readConfig(services, projectId, []);
    const changed = await change(config, isRepeat);
    await saveConfigChange(services, config, changed);
    return changed.result;
  });
}
