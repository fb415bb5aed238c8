import { gunzipSync, gzipSync } from "node:zlib";
import type { Blob } from "../model/stored.ts";
import type { Services } from "../runtime/services.ts";
import { putItems } from "./batches.ts";
import { readBlob, writeBlob } from "./blobs.ts";
import { erasedWith } from "./erasures.ts";
import { type Key, retentionMs, soleItem, toItem, ttlAt } from "./items.ts";
import { reader } from "./records.ts";
import { type TriggerName, triggerKey } from "./triggers.ts";

/** The whole body of one attempt's response. It counts as its trigger's, so erasing finds it. Writes are billed by size. */
export function writeWholeBody(
  services: Services,
  trigger: TriggerName,
  attemptNumber: number,
  bytes: Buffer,
): Promise<Blob> {
  return writeBlob(services, { owner: triggerKey(trigger), attemptNumber }, gzipSync(bytes, { level: 1 }));
}

/** Throws `LostRace` if it has been deleted. */
export async function readWholeBody(services: Services, blob: Blob): Promise<Buffer> {
  return gunzipSync(await readBlob(services, blob));
}

/** Leads from an execution's id to its trigger at once, while the index that does so too may lag. */
export interface ExecutionAddress {
  triggerId: string;
  attemptNumber: number;
}

const addressKey = (projectId: string, executionId: string): Key<ExecutionAddress> =>
  soleItem(`XA#${projectId}#${executionId}`);

export function putExecutionAddress(
  services: Services,
  projectId: string,
  executionId: string,
  address: ExecutionAddress,
): Promise<void> {
  const attributes = {
    ttl: ttlAt(services.clock.now() + retentionMs(services)),
    ...erasedWith(projectId, address.triggerId),
  };
  return putItems(services, [toItem(addressKey(projectId, executionId), address, attributes)]);
}

export const readExecutionAddress = reader(addressKey);
