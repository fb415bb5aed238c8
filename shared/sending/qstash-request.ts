import { createHash, createHmac } from "node:crypto";
import type { QStashKeys } from "../model/qstash.ts";
import type { DeliveryRecord } from "../model/trigger.ts";
import type { TargetRequest } from "../rules/trigger-input.ts";
import { withReplaced } from "./outgoing-request.ts";

const VALID_SECONDS = 300;
/** Receivers allow no clock skew, and a request that is on time leaves at the very start of a second. */
const BACKDATED_SECONDS = 5;

const encoded = (json: object): string => Buffer.from(JSON.stringify(json)).toString("base64url");

function signatureOf({ url, body }: TargetRequest, key: string, tokenId: string, now: number): string {
  const iat = Math.floor(now / 1000) - BACKDATED_SECONDS;
  const bodyHash = `${createHash("sha256").update(body).digest("base64url")}=`;
  const exp = iat + BACKDATED_SECONDS + VALID_SECONDS;
  const claims = { iss: "Upstash", sub: url, iat, nbf: iat, exp, jti: `jwt_${tokenId}`, body: bodyHash };
  const signed = `${encoded({ alg: "HS256", typ: "JWT" })}.${encoded(claims)}`;
  return `${signed}.${createHmac("sha256", key).update(signed).digest("base64url")}`;
}

/** In place of `outgoingRequest`, for a trigger that came by QStash's protocol. */
export function qstashRequest(
  stored: TargetRequest,
  { id, execution, definition: { qstash } }: DeliveryRecord,
  keys: QStashKeys | undefined,
  now: number,
): TargetRequest {
  const added = Object.entries({
    "Upstash-Message-Id": id,
    "Upstash-Retried": String((execution?.attemptNumber ?? 1) - 1),
    "Upstash-Schedule-Id": qstash?.scheduleId,
    "Upstash-Topic-Name": qstash?.topicName,
    "Upstash-Caller-Ip": qstash?.callerIp,
    "Upstash-Signature": keys && signatureOf(stored, keys.current, execution?.id ?? id, now),
  }).filter((header): header is [string, string] => header[1] !== undefined);
  const headers = withReplaced(withReplaced([["User-Agent", "Upstash-QStash"]], stored.headers), added);
  return { ...stored, headers, hasBodyWithAnyMethod: stored.body.length > 0 };
}
