import type { Blob, Versioned } from "../model/stored.ts";
import { DAY_MS } from "../rules/durations.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { blobIdOf, discardBlob, readJsonBlob, withJsonBlob } from "./blobs.ts";
import { readRecord, saveRecord, soleItem, type TableKey, ttlAt } from "./items.ts";

export interface ScopeRecord extends Versioned {
  projectId: string;
  scope: string;
  /** The call that last had the scope, and the seed that it worked with. */
  lastCall?: { token: string; seed: string };
  leasedUntil?: number;
  /** Absent while the scope holds no key, and then the record soon expires. */
  listing?: Blob;
}

/** Each key that the scope may hold, with the fingerprint of its item if a `/declare` of it ran to the end. */
export type ScopeListing = Map<string, string | null>;

const keyOf = (record: ScopeRecord): TableKey => soleItem(`D#${digest(record.projectId, record.scope)}`);

export async function readScope(services: Services, projectId: string, scope: string): Promise<ScopeRecord> {
  return (await readRecord<ScopeRecord>(services, keyOf({ projectId, scope }))) ?? { projectId, scope };
}

export function saveScope(services: Services, record: ScopeRecord): Promise<ScopeRecord> {
  const ttl = record.listing ? undefined : ttlAt(services.clock.now() + DAY_MS);
  return saveRecord(services, keyOf(record), record, { blobId: blobIdOf(record.listing), ttl });
}

export async function readScopeListing(services: Services, record: ScopeRecord): Promise<ScopeListing> {
  return new Map(
    record.listing ? await readJsonBlob<[string, string | null][]>(services, record.listing) : [],
  );
}

/** Also discards the listing that this replaces. */
export async function saveScopeListing(
  services: Services,
  record: ScopeRecord,
  keys: ScopeListing,
): Promise<ScopeRecord> {
  const save = (listing?: Blob): Promise<ScopeRecord> => saveScope(services, { ...record, listing });
  const saved = await (keys.size === 0 ? save() : withJsonBlob(services, keyOf(record), [...keys], save));
  await discardBlob(services, record.listing);
  return saved;
}
