import { isUtf8 } from "node:buffer";
import pLimit from "p-limit";
import type { KeptResponse } from "../contract/replies.ts";
import {
  isTruncated,
  RECORDED_BODY_BYTES,
  type TargetResponse,
  WHOLE_BODY_BYTES,
} from "../model/response.ts";
import type { DeliveryRecord } from "../model/trigger.ts";
import { perInstance, type Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { maskBytes } from "../sending/mask-secrets.ts";
import type { Secret } from "../sending/request-secrets.ts";
import { LostRace, persevere } from "../store/races.ts";
import { readTrigger } from "../store/triggers.ts";
import { putExecutionAddress, readWholeBody, writeWholeBody } from "../store/whole-bodies.ts";

/** On its way to or from the table, a body is in memory several times over. */
const BODIES_AT_ONCE = 4;

const limitOf = perInstance(() => pLimit(BODIES_AT_ONCE));

export function fewBodiesAtOnce<T>(services: Services, work: () => Promise<T>): Promise<T> {
  return limitOf(services)(work);
}

/**
 * Stores the body, masked, and returns the response that names it. If the table won't take it before
 * `stopAt`, the response is returned as it is, and shows as truncated.
 */
export async function withWholeBody(
  services: Services,
  running: DeliveryRecord,
  response: TargetResponse,
  { bytes, secrets }: { bytes: Buffer; secrets: Secret[] },
  stopAt = Infinity,
): Promise<TargetResponse> {
  const { clock, log } = services;
  const isInExecution = bytes.length <= RECORDED_BODY_BYTES && isUtf8(bytes);
  const write = async (): Promise<TargetResponse> => {
    if (clock.now() >= stopAt) return response;
    // Nothing may be written for a trigger that has been erased meanwhile.
    const current = await readTrigger(services, running);
    const execution = current?.kind === "recurring" ? undefined : current?.execution;
    if (!execution || execution.id !== running.execution?.id) return response;
    const { id, attemptNumber } = execution;
    await putExecutionAddress(services, running.projectId, id, { triggerId: running.id, attemptNumber });
    if (isInExecution) return response;
    const masked = maskBytes(bytes.subarray(0, WHOLE_BODY_BYTES), secrets);
    const blob = await writeWholeBody(services, running, attemptNumber, masked);
    return { ...response, whole: { blob, ...(bytes.length > WHOLE_BODY_BYTES && { isCut: true }) } };
  };
  return persevere(
    services,
    () => (isInExecution ? write() : fewBodiesAtOnce(services, write)),
    stopAt - clock.now(),
  ).catch((error) => {
    log.error("Whole response not kept", { triggerId: running.id, ...errorFields(error) });
    return response;
  });
}

/** A cut may have fallen inside a character. */
function textOf(bytes: Buffer, isCut: boolean): string | null {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes, { stream: isCut });
  } catch {
    return null;
  }
}

export async function keptResponseView(services: Services, response: TargetResponse): Promise<KeptResponse> {
  const { status, headers, whole } = response;
  const stored =
    whole &&
    (await readWholeBody(services, whole.blob).catch((error) => {
      if (!(error instanceof LostRace)) throw error;
    }));
  const bytes = stored ?? Buffer.from(response.body);
  const isCut = stored ? whole?.isCut === true : isTruncated(response);
  const bodies = { body: textOf(bytes, isCut), bodyBase64: bytes.toString("base64") };
  return { status, headers, ...bodies, ...(isCut && { truncated: true }) };
}
