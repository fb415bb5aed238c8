import { limitsOf } from "../rules/policy-resolution.ts";
import type { Services } from "../runtime/services.ts";
import { policiesFor } from "./policies-for-calls.ts";
import { recentProject } from "./projects.ts";

export async function usesOrder(services: Services, projectId: string): Promise<boolean> {
  return (await recentProject(services, projectId))?.usesOrderSince !== undefined;
}

/** Sorted. Sees every policy that was stored before it was asked. */
export async function orderedAmong(services: Services, projectId: string, tags: string[]): Promise<string[]> {
  const index = await policiesFor(services, projectId, "usesOrderSince", tags);
  return index ? tags.filter((tag) => limitsOf(index, tag)?.isOrdered).sort() : [];
}
