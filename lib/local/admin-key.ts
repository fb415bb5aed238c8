import { authenticate } from "../../shared/projects/callers.ts";
import { createKey } from "../../shared/projects/keys.ts";
import { createProject } from "../../shared/projects/projects.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { readProject } from "../../shared/store/projects.ts";
import type { DataFolder } from "./data-folder.ts";

const NAME = "local";

/** The key of the folder's own project. It changes only if it was revoked, or its project deleted. */
export async function adminKeyOf(folder: DataFolder, services: Services): Promise<string> {
  const saved = folder.read("admin");
  if (saved && (await authenticate(services, saved.apiKey))) return saved.apiKey;
  const { projectId, apiKey } =
    saved && (await readProject(services, saved.projectId))?.keys.length
      ? { ...saved, ...(await createKey(services, saved.projectId, { name: NAME, role: "admin" })) }
      : await createProject(services, { name: NAME });
  folder.write("admin", { projectId, apiKey });
  return apiKey;
}
