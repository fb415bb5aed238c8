import type { Services } from "../runtime/services.ts";
import { type BlobHead, deleteBlob } from "./blobs.ts";
import type { CustomKeyRecord } from "./custom-keys.ts";
import { cleanupDue, dueAttributes } from "./due-index.ts";
import { deleteRecord, fromItem, type Key, readItem, saveRecord } from "./items.ts";
import { unlessRaceLost } from "./races.ts";
import { triggerKey } from "./triggers.ts";

/**
 * Blobs and custom keys have no TTL, because their owner may wait or be replayed for any length of time.
 * This deletes one whose owner is gone, or else sets when to look again.
 */
export async function deleteIfOwnerless(services: Services, { pk, sk }: Key): Promise<void> {
  const key = { pk, sk };
  const now = services.clock.now();
  const item = await readItem(services, key);
  if (item?.dueAt === undefined || item.dueAt > now) return;

  const record = fromItem<BlobHead | CustomKeyRecord>(item);
  const isBlob = "owner" in record;
  const owner = await readItem(
    services,
    isBlob ? record.owner : triggerKey({ projectId: record.projectId, id: record.triggerId }),
  );
  if (owner && (!isBlob || owner.blobId === record.id)) {
    const due = cleanupDue(services, owner.dueAt);
    if (owner.ttl !== undefined) due.at = owner.ttl * 1000;
    const attributes = {
      bytes: item.bytes,
      relatedPk: item.relatedPk,
      order: item.order,
      ...dueAttributes(due, pk),
    };
    await unlessRaceLost(saveRecord(services, key, record, attributes));
  } else if (isBlob) {
    await deleteBlob(services, record);
  } else {
    await unlessRaceLost(deleteRecord(services, key, record));
  }
}
