import { gunzipSync, gzipSync } from "node:zlib";
import type { Blob } from "../model/stored.ts";
import type { Services } from "../runtime/services.ts";
import { readBlob, writeBlob } from "./blobs.ts";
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
