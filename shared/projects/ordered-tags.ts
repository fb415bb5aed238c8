import { CLOCK_SKEW_MS } from "../model/gate.ts";
import { limitsOf } from "../rules/policy-resolution.ts";
import { sleepUntil } from "../runtime/clock.ts";
import type { Services } from "../runtime/services.ts";
import { readProject, saveProject } from "../store/projects.ts";
import { retryRaces } from "../store/races.ts";
import { ConfigCache } from "./config-cache.ts";
import { PROJECT_TRUSTED_MS, recentProject } from "./projects.ts";

/**
 * Scheduling reads no policies, except in a project that has ever had an ordered tag. The project's item says so,
 * and every call has read that anyway.
 */
const configs = new WeakMap<Services, Map<string, ConfigCache>>();

/** Before a policy with `ordered` is stored. The first time, it waits until no instance trusts an older project. */
export async function prepareForOrder(services: Services, projectId: string): Promise<void> {
  const since = await retryRaces(services, async () => {
    const project = await readProject(services, projectId);
    if (!project || project.usesOrderSince !== undefined) return project?.usesOrderSince ?? 0;
    // What the write itself takes must not come off the wait.
    await saveProject(services, { ...project, usesOrderSince: services.clock.now() });
    return services.clock.now();
  });
  await sleepUntil(services.clock, since + PROJECT_TRUSTED_MS + CLOCK_SKEW_MS);
}

export async function usesOrder(services: Services, projectId: string): Promise<boolean> {
  return (await recentProject(services, projectId))?.usesOrderSince !== undefined;
}

/** Sorted. Sees every policy that was stored before it was asked. */
export async function orderedAmong(services: Services, projectId: string, tags: string[]): Promise<string[]> {
  if (tags.length === 0 || !(await usesOrder(services, projectId))) return [];
  const byProject = configs.get(services) ?? new Map<string, ConfigCache>();
  const cache = byProject.get(projectId) ?? new ConfigCache(services, projectId);
  configs.set(services, byProject.set(projectId, cache));
  const { index } = await cache.fresh();
  return tags.filter((tag) => limitsOf(index, tag)?.isOrdered).sort();
}
