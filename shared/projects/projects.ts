import { auditWithoutKey } from "../audit/call-audit.ts";
import { isIndexed } from "../migrations/index-old-triggers.ts";
import { scanProjectIds } from "../migrations/scan-projects.ts";
import { newId, timeOfId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { DEPLOYMENT_LOG } from "../store/audit-entries.ts";
import { readProjectIds, readProjects, saveProject } from "../store/projects.ts";
import { newKey } from "./api-keys.ts";

const MOST_PROJECTS = 1_000_000;

export interface ProjectSummary {
  id: string;
  name: string;
  monthQuota: number | null;
  /** None once its deletion has begun. */
  keyCount: number;
  createdAt: string;
}

export async function createProject(
  services: Services,
  { name, quota }: { name: string; quota?: number },
): Promise<{ projectId: string; apiKey: string }> {
  const projectId = newId(services.clock.now(), services.random);
  const { record, apiKey } = newKey(services, projectId, { name: "First key", role: "admin" });
  const change = { action: "project.create", subject: projectId, to: { name, monthQuota: quota } } as const;
  const save = () => saveProject(services, { id: projectId, name, quota, keys: [record], isIndexed: true });
  await auditWithoutKey(services, DEPLOYMENT_LOG, change, () =>
    auditWithoutKey(services, projectId, change, save),
  );
  return { projectId, apiKey };
}

/** Oldest first. */
export async function listProjects(services: Services): Promise<ProjectSummary[]> {
  const ids = (await isIndexed(services))
    ? await readProjectIds(services, { limit: MOST_PROJECTS })
    : await scanProjectIds(services);
  return (await readProjects(services, ids)).map(({ id, name, quota, keys }) => ({
    id,
    name,
    monthQuota: quota ?? null,
    keyCount: keys.length,
    createdAt: new Date(timeOfId(id)).toISOString(),
  }));
}
