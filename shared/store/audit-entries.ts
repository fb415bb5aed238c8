import type { AuditEntry } from "../contract/audit.ts";
import type { Versioned } from "../model/stored.ts";
import { DAY_MS } from "../rules/durations.ts";
import { REPEATABLE_MS } from "../rules/timings/calls.ts";
import { digest, timeOfId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { readRecords } from "./batches.ts";
import { deleteRecord, type Key, readRecord, saveRecord, soleItem, type TableKey, ttlAt } from "./items.ts";
import { type ListRange, queryListing } from "./queries.ts";
import { reader, remover } from "./records.ts";

export type AuditRecord = Omit<AuditEntry, "at"> & Versioned;

/** In place of a project's id: the log that outlasts the projects. */
export const DEPLOYMENT_LOG = "deployment";

const KEPT_MS = 400 * DAY_MS;

const partitionOf = (log: string): string => `AU#${log}`;
const keyOf = (log: string, id: string): Key<AuditRecord> => ({ pk: partitionOf(log), sk: id });
const callKey = (log: string, callName: string): TableKey => soleItem(`AI#${log}#${callName}`);
const subjectPartition = (log: string, subject: string): string => `audited#${digest(log, subject)}`;

export const readAuditRecord = reader(keyOf);

export function saveAuditRecord(services: Services, log: string, record: AuditRecord): Promise<AuditRecord> {
  const { id, subject } = record;
  return saveRecord(services, keyOf(log, id), record, {
    ttl: ttlAt(timeOfId(id) + KEPT_MS),
    ...(subject !== null && { relatedPk: subjectPartition(log, subject), order: id }),
  });
}

export function deleteAuditRecord(services: Services, log: string, record: AuditRecord): Promise<void> {
  return deleteRecord(services, keyOf(log, record.id), record);
}

/** Newest first, down to the id `end`. */
export async function readAuditRecords(
  services: Services,
  log: string,
  { subject, end }: { subject?: string; end?: string },
  range: ListRange,
): Promise<{ records: AuditRecord[]; resumeAfter?: string }> {
  const listing =
    subject === undefined
      ? { partitions: [{ key: partitionOf(log), end }] }
      : { index: "related" as const, partitions: [{ key: subjectPartition(log, subject), end }] };
  const { entries, resumeAfter } = await queryListing(services, listing, range);
  const records = await readRecords<AuditRecord>(services, entries);
  return { records: records.filter((record) => record !== undefined), resumeAfter };
}

/** The id of the entry that a call's first try made, or else `id`. Throws `LostRace`. */
export async function entryIdOfCall(
  services: Services,
  log: string,
  callName: string,
  id: string,
): Promise<string> {
  const key = callKey(log, callName);
  const first = await readRecord<{ id: string }>(services, key);
  const attributes = { ttl: ttlAt(timeOfId(id) + REPEATABLE_MS) };
  return (first ?? (await saveRecord(services, key, { id, version: undefined }, attributes))).id;
}

export const forgetEntryOfCall = remover(callKey);
