import type { Versioned } from "../model/stored.ts";
import { HOUR_MS } from "../rules/durations.ts";
import type { Services } from "../runtime/services.ts";
import { deleteRecord, type Key, saveRecord, soleItem, ttlAt } from "./items.ts";
import { reader } from "./records.ts";

/** Says that an executor is working through a range of due times. It is named after its project, or is the cleanup's. */
export interface CatchUpRecord extends Versioned {
  since: number;
  through: number;
  holder: string;
  until: number;
}

const keyOf = (name: string): Key<CatchUpRecord> => soleItem(`catch-up#${name}`);

export const readCatchUp = reader(keyOf);

export function saveCatchUp(services: Services, name: string, record: CatchUpRecord): Promise<CatchUpRecord> {
  return saveRecord(services, keyOf(name), record, { ttl: ttlAt(record.until + HOUR_MS) });
}

export function deleteCatchUp(services: Services, name: string, record: CatchUpRecord): Promise<void> {
  return deleteRecord(services, keyOf(name), record);
}
