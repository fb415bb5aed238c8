import { createHash } from "node:crypto";
import type { Key } from "../contract/replies.ts";
import { newId, withDashes } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import type { KeyRecord } from "../store/projects.ts";

/** `ttr_`, the project's id and 160 random bits, in hex. The id lets one read find the key's hash. */
const API_KEY = /^ttr_([0-9a-f]{32})[0-9a-f]{40}$/;

export function projectIdIn(apiKey: string): string | undefined {
  const hex = API_KEY.exec(apiKey)?.[1];
  return hex && withDashes(hex);
}

/** A fast hash is enough: the key is random, so there is nothing to guess. */
export function hashOf(apiKey: string): string {
  return createHash("sha256").update(apiKey).digest("base64url");
}

export const SECRET_BYTES = 20;

export function apiKeyOf(projectId: string, secret: Buffer): string {
  return `ttr_${projectId.replaceAll("-", "")}${secret.toString("hex", 0, SECRET_BYTES)}`;
}

export function newKey(
  { clock, random }: Services,
  projectId: string,
  { name, role }: Pick<Key, "name" | "role">,
  secret: Buffer = random.bytes(SECRET_BYTES),
): { record: KeyRecord; apiKey: string } {
  const apiKey = apiKeyOf(projectId, secret);
  const createdAt = new Date(clock.now()).toISOString();
  const id = newId(clock.now(), random);
  return {
    apiKey,
    record: { id, name, role, lastCharacters: apiKey.slice(-4), createdAt, hash: hashOf(apiKey) },
  };
}

export function keyView({ hash: _hash, repeat: _repeat, ...key }: KeyRecord): Key {
  return key;
}
