import type { Blob, Versioned } from "../model/stored.ts";
import { REPEATABLE_MS } from "../rules/timings/calls.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { blobIdOf, withJsonBlob } from "./blobs.ts";
import { deleteRecord, type Key, saveRecord, soleItem, ttlAt } from "./items.ts";
import { reader } from "./records.ts";

/** A call that came with an idempotency key. It is written before anything else that the call does. */
export interface CallRecord extends Versioned {
  projectId: string;
  idempotencyKey: string;
  fingerprint: string;
  now: number;
  seed: string;
  /** The invocation that is doing the work, and when another may take over. */
  worker?: { token: string; until: number };
  /** Quota that a failed try took under this token, and left for a repeat to use. */
  paid?: { token: string; count: number };
  reply?: Blob;
}

type CallName = Pick<CallRecord, "projectId" | "idempotencyKey">;

const keyOf = (call: CallName): Key<CallRecord> =>
  soleItem(`I#${digest(call.projectId, call.idempotencyKey)}`);

export const readCall = reader(keyOf);

export function saveCall(services: Services, call: CallRecord): Promise<CallRecord> {
  return saveRecord(services, keyOf(call), call, {
    ttl: ttlAt(call.now + REPEATABLE_MS),
    blobId: blobIdOf(call.reply),
  });
}

export function deleteCall(services: Services, call: CallRecord): Promise<void> {
  return deleteRecord(services, keyOf(call), call);
}

export function saveCallReply(services: Services, call: CallRecord, value: unknown): Promise<CallRecord> {
  return withJsonBlob(services, keyOf(call), value, (reply) =>
    saveCall(services, { ...call, worker: undefined, reply }),
  );
}
