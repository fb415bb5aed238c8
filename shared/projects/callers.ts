import type { Key, ProjectReply } from "../contract/replies.ts";
import { PROJECT_TRUSTED_MS } from "../rules/timings/calls.ts";
import { ApiError } from "../runtime/errors.ts";
import { perInstance, type Services } from "../runtime/services.ts";
import { type KeyRecord, type ProjectRecord, readProject } from "../store/projects.ts";
import { hashOf, keyView, projectIdIn } from "./api-keys.ts";
import { type PortalTerms, portalKeyOf, readPortalKey } from "./portal-keys.ts";
import { quotaRemaining } from "./quota.ts";

export interface Caller {
  projectId: string;
  projectName: string;
  quota?: number;
  /** For a portal key, the key that made it, under another name and the least role. */
  key: Key;
  portal?: PortalTerms;
}

const recentlyRead = perInstance(() => new Map<string, { project: ProjectRecord; readAt: number }>());

function trustedProject(services: Services, projectId: string): ProjectRecord | undefined {
  const cached = recentlyRead(services).get(projectId);
  return cached && services.clock.now() - cached.readAt < PROJECT_TRUSTED_MS ? cached.project : undefined;
}

async function readAndTrust(services: Services, projectId: string): Promise<ProjectRecord | undefined> {
  const readAt = services.clock.now();
  const project = await readProject(services, projectId);
  if (project) recentlyRead(services).set(projectId, { project, readAt });
  return project;
}

/** As it was at most `PROJECT_TRUSTED_MS` ago. */
export async function recentProject(
  services: Services,
  projectId: string,
): Promise<ProjectRecord | undefined> {
  return trustedProject(services, projectId) ?? readAndTrust(services, projectId);
}

async function findCaller(
  services: Services,
  projectId: string,
  isKey: (key: KeyRecord) => boolean,
): Promise<Caller | undefined> {
  const trusted = trustedProject(services, projectId);
  // A key may be newer than what is trusted.
  const project = trusted?.keys.some(isKey) ? trusted : await readAndTrust(services, projectId);
  const key = project?.keys.find(isKey);
  return project && key && { projectId, projectName: project.name, quota: project.quota, key: keyView(key) };
}

export async function authenticate(services: Services, apiKey: string): Promise<Caller | undefined> {
  const projectId = projectIdIn(apiKey);
  if (projectId) {
    const hash = hashOf(apiKey);
    return findCaller(services, projectId, (key) => key.hash === hash);
  }
  const claimed = readPortalKey(apiKey);
  if (!claimed || claimed.terms.expiresAt <= services.clock.now()) return undefined;
  const maker = await findCaller(services, claimed.projectId, claimed.wasMadeBy);
  const name = `Portal of ${claimed.terms.tag}`;
  return maker && { ...maker, key: { ...maker.key, name, role: "read-only" }, portal: claimed.terms };
}

export async function createPortalKey(
  services: Services,
  caller: Caller,
  terms: PortalTerms,
): Promise<string> {
  const maker = (await recentProject(services, caller.projectId))?.keys.find(
    ({ id }) => id === caller.key.id,
  );
  if (!maker) throw new ApiError("Unauthorized", "The API key has been revoked");
  return portalKeyOf(caller.projectId, maker, terms);
}

export async function describeProject(services: Services, caller: Caller): Promise<ProjectReply> {
  return {
    project: {
      id: caller.projectId,
      name: caller.projectName,
      monthQuota: caller.quota ?? null,
      monthQuotaRemaining: await quotaRemaining(services, caller),
    },
    key: caller.key,
  };
}
