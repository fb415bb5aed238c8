import type { Versioned } from "../model/stored.ts";
import type { TriggerRecord } from "../model/trigger.ts";
import { HOUR_MS } from "../rules/durations.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { readRecords } from "./batches.ts";
import { cleanupDue, dueAttributes } from "./due-index.ts";
import { deleteRecord, readRecord, saveRecord, soleItem, type TableKey } from "./items.ts";

/** Names the key's owner before that trigger exists, so that racing calls agree on one id. */
export interface CustomKeyRecord extends Versioned {
  projectId: string;
  customKey: string;
  triggerId: string;
  namedAt: number;
  /** The last triggers that had the key, with the call that last defined each, for a repeat of that call to find. */
  formerOwners?: [token: string, triggerId: string][];
  /** The `/declare` scope that lists the key. */
  scope?: string;
  /** Outlives the trigger, so that a later `/declare` can tell cancelled from long since sent. */
  wasCancelled?: true;
}

/** A key that has named a missing trigger for longer than any call runs has outlived it. */
export function isNewlyNamed({ namedAt }: CustomKeyRecord, now: number): boolean {
  return now - namedAt < HOUR_MS;
}

/** A key can also name a trigger that a `PATCH` has yet to give it to, or has just taken it from. */
export function ownerOf(key: CustomKeyRecord, named: TriggerRecord | undefined): TriggerRecord | undefined {
  return named?.customKey === key.customKey ? named : undefined;
}

function keyOf({ projectId, customKey }: { projectId: string; customKey: string }): TableKey {
  return soleItem(`K#${digest(projectId, customKey)}`);
}

export function readCustomKey(
  services: Services,
  projectId: string,
  customKey: string,
): Promise<CustomKeyRecord | undefined> {
  return readRecord(services, keyOf({ projectId, customKey }));
}

export function readCustomKeys(
  services: Services,
  projectId: string,
  customKeys: string[],
): Promise<(CustomKeyRecord | undefined)[]> {
  return readRecords(
    services,
    customKeys.map((customKey) => keyOf({ projectId, customKey })),
  );
}

/** `dueAt` is its trigger's time, if that is ahead. Cleanup never looks at a key while a scope lists it. */
export function saveCustomKey(
  services: Services,
  record: CustomKeyRecord,
  dueAt?: number,
): Promise<CustomKeyRecord> {
  const key = keyOf(record);
  const due = record.scope === undefined ? cleanupDue(services, dueAt) : undefined;
  return saveRecord(services, key, record, dueAttributes(due, key.pk));
}

export function deleteCustomKey(services: Services, record: CustomKeyRecord): Promise<void> {
  return deleteRecord(services, keyOf(record), record);
}
