import { limitsOf, type PolicyIndex } from "../rules/policy-resolution.ts";
import { PROJECT_TRUSTED_MS } from "../rules/timings/calls.ts";
import { CLOCK_SKEW_MS } from "../rules/timings/gates.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { perInstance, type Services } from "../runtime/services.ts";
import { readProject, saveProject } from "../store/projects.ts";
import { retryRaces } from "../store/races.ts";
import { recentProject } from "./callers.ts";
import { ConfigCache } from "./config-cache.ts";

/**
 * Scheduling reads no policies, except in a project that has ever had one with order or with hours. The project's
 * item says so, and every call has read that anyway.
 */
const configs = perInstance(() => new Map<string, ConfigCache>());

type Use = "usesOrderSince" | "usesHoursSince";

/** The first time, it waits until no instance trusts an older project. */
async function noteUse(services: Services, projectId: string, use: Use): Promise<void> {
  const since = await retryRaces(services, async () => {
    const project = await readProject(services, projectId);
    if (!project || project[use] !== undefined) return project?.[use] ?? 0;
    // What the write itself takes must not come off the wait.
    await saveProject(services, { ...project, [use]: services.clock.now() });
    return services.clock.now();
  });
  await sleepUntil(services.clock, since + PROJECT_TRUSTED_MS + CLOCK_SKEW_MS);
}

/** Before a policy with these settings is stored. */
export async function prepareForPolicy(
  services: Services,
  projectId: string,
  { ordered, hours }: { ordered?: boolean | null; hours?: string | null },
): Promise<void> {
  if (ordered) await noteUse(services, projectId, "usesOrderSince");
  if (hours) await noteUse(services, projectId, "usesHoursSince");
}

/** Undefined if the project never had such a policy. Otherwise it has every one that was stored before it was asked. */
async function policiesFor(
  services: Services,
  projectId: string,
  use: Use,
  tags: string[],
): Promise<PolicyIndex | undefined> {
  if (tags.length === 0 || (await recentProject(services, projectId))?.[use] === undefined) return undefined;
  const cache = configs(services).get(projectId) ?? new ConfigCache(services, projectId);
  configs(services).set(projectId, cache);
  return (await cache.fresh(tags)).index;
}

export async function usesOrder(services: Services, projectId: string): Promise<boolean> {
  return (await recentProject(services, projectId))?.usesOrderSince !== undefined;
}

/** Sorted. Sees every policy that was stored before it was asked. */
export async function orderedAmong(services: Services, projectId: string, tags: string[]): Promise<string[]> {
  const index = await policiesFor(services, projectId, "usesOrderSince", tags);
  return index ? tags.filter((tag) => limitsOf(index, tag)?.isOrdered).sort() : [];
}

/** Undefined if none can give these tags hours. */
export async function policiesWithHours(services: Services, projectId: string, tags: string[]) {
  return policiesFor(services, projectId, "usesHoursSince", tags);
}
