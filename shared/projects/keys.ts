import { createHmac } from "node:crypto";
import type { Key } from "../contract/replies.ts";
import { refuse } from "../rules/refusal.ts";
import { REPEATABLE_MS } from "../rules/timings/calls.ts";
import { ApiError, reusedIdempotencyKey } from "../runtime/errors.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { type ProjectRecord, readProject, saveProject } from "../store/projects.ts";
import { retryRaces } from "../store/races.ts";
import { apiKeyOf, keyView, newKey, SECRET_BYTES } from "./api-keys.ts";

const MOST_KEYS = 200;

async function requireProject(services: Services, projectId: string): Promise<ProjectRecord> {
  const project = await readProject(services, projectId);
  if (!project) throw new ApiError("NotFound", "Project not found");
  return project;
}

/** For a day, a repeat gets the same key. No key is stored: it is derived again from the caller's own. */
export interface RepeatableBy {
  callerApiKey: string;
  idempotencyKey: string;
}

function secretOf({ callerApiKey }: RepeatableBy, salt: string): Buffer {
  return createHmac("sha256", callerApiKey).update(salt).digest();
}

export async function createKey(
  services: Services,
  projectId: string,
  wanted: Pick<Key, "name" | "role">,
  by?: RepeatableBy,
): Promise<{ key: Key; apiKey: string }> {
  const salt = by ? services.random.bytes(SECRET_BYTES).toString("base64url") : "";
  const made = newKey(services, projectId, wanted, by && secretOf(by, salt));
  const callDigest = by && digest(by.callerApiKey, by.idempotencyKey);
  const record = callDigest ? { ...made.record, repeat: { callDigest, salt } } : made.record;
  return retryRaces(services, async () => {
    const project = await requireProject(services, projectId);
    const since = services.clock.now() - REPEATABLE_MS;
    const earlier = project.keys.find(
      ({ repeat, createdAt }) => repeat && repeat.callDigest === callDigest && Date.parse(createdAt) > since,
    );
    if (by && earlier?.repeat) {
      if (earlier.name !== wanted.name || earlier.role !== wanted.role) throw reusedIdempotencyKey();
      return { key: keyView(earlier), apiKey: apiKeyOf(projectId, secretOf(by, earlier.repeat.salt)) };
    }
    const reply = { key: keyView(record), apiKey: made.apiKey };
    if (project.keys.some(({ id }) => id === record.id)) return reply;
    if (project.keys.length >= MOST_KEYS)
      refuse(`A project can have at most ${MOST_KEYS} keys; revoke one first`);
    await saveProject(services, { ...project, keys: [record, ...project.keys] });
    return reply;
  });
}

export async function listKeys(services: Services, projectId: string): Promise<Key[]> {
  return (await requireProject(services, projectId)).keys.map(keyView);
}

export function revokeKey(services: Services, projectId: string, id: string): Promise<void> {
  return retryRaces(services, async (isRepeat) => {
    const project = await requireProject(services, projectId);
    const keys = project.keys.filter((key) => key.id !== id);
    if (keys.length === project.keys.length) {
      if (isRepeat) return;
      throw new ApiError("NotFound", "Key not found");
    }
    if (!keys.some(({ role }) => role === "admin")) {
      throw new ApiError(
        "Conflict",
        "This is the project's last admin key; create another before revoking it",
      );
    }
    await saveProject(services, { ...project, keys });
  });
}
