import type { ExecutionRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { type BlobHead, blobIdOf, deleteBlob } from "./blobs.ts";
import type { CustomKeyRecord } from "./custom-keys.ts";
import { cleanupDue, dueAttributes } from "./due-index.ts";
import { executionKey } from "./executions.ts";
import { deleteRecord, fromItem, readItem, saveRecord, type TableItem, type TableKey } from "./items.ts";
import { unlessRaceLost } from "./races.ts";
import { type TriggerName, triggerKey } from "./triggers.ts";

/** The item that names the blob, if any does. */
async function readOwnerOf(
  services: Services,
  { id, owner, attemptNumber }: BlobHead,
): Promise<TableItem | undefined> {
  const item = await readItem(services, owner);
  if (attemptNumber === undefined) return item?.blobId === id ? item : undefined;
  const namesIt = (one: TableItem | undefined): boolean =>
    one !== undefined &&
    blobIdOf(fromItem<{ execution?: ExecutionRecord }>(one).execution?.response?.whole?.blob) === id;
  if (!item || namesIt(item)) return item;
  const archived = await readItem(services, executionKey(fromItem<TriggerName>(item), attemptNumber));
  return namesIt(archived) ? archived : undefined;
}

/**
 * Blobs and custom keys have no TTL, because their owner may wait or be replayed for any length of time.
 * This deletes one whose owner is gone, or else sets when to look again.
 */
export async function deleteIfOwnerless(services: Services, { pk, sk }: TableKey): Promise<void> {
  const key = { pk, sk };
  const now = services.clock.now();
  const item = await readItem(services, key);
  if (item?.dueAt === undefined || item.dueAt > now) return;

  const record = fromItem<BlobHead | CustomKeyRecord>(item);
  const isBlob = "owner" in record;
  const owner = await (isBlob
    ? readOwnerOf(services, record)
    : readItem(services, triggerKey({ projectId: record.projectId, id: record.triggerId })));
  if (owner) {
    const due = cleanupDue(services, owner.dueAt);
    if (owner.ttl !== undefined) due.at = owner.ttl * 1000;
    const { bytes, relatedPk, order } = item;
    await unlessRaceLost(
      saveRecord(services, key, record, { bytes, relatedPk, order, ...dueAttributes(due, pk) }),
    );
  } else if (isBlob) {
    await deleteBlob(services, record);
  } else {
    await unlessRaceLost(deleteRecord(services, key, record));
  }
}
