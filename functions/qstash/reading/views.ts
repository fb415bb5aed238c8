import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { headerMapOf, maxRetriesOf, type QStashMessage } from "../../../shared/model/qstash.ts";
import type { TargetResponse } from "../../../shared/model/response.ts";
import type { Definition, DeliveryRecord } from "../../../shared/model/trigger.ts";
import type { HeaderList } from "../../../shared/rules/trigger-input.ts";
import { maskUrl } from "../../../shared/sending/target-url.ts";
import { readBlob } from "../../../shared/store/blobs.ts";
import { unlessRaceLost } from "../../../shared/store/races.ts";
import { keptResponseView } from "../../../shared/triggers/kept-responses.ts";
import { publishedAtOf } from "../../../shared/triggers/qstash-callbacks.ts";
import type { Call } from "../http/route.ts";

/** Triggers as QStash shows them. A field that is undefined is left out of the JSON. */

/** With no hash, which would let a key that may not read a short secret guess it. */
const WITHHELD = "REDACTED";

/** A reply of Lambda holds 6 MB, and its JSON is quoted once more. */
export const MOST_REPLY_BYTES = 2.5 * 1024 * 1024;

export const sizeOf = (json: unknown): number => Buffer.byteLength(JSON.stringify(json));

const hashed = (value: string | Buffer): string =>
  `REDACTED:${createHash("sha256").update(value).digest("hex")}`;

export function shownUrl({ isAdmin }: Call, url: string): string {
  return isAdmin ? url : maskUrl(url);
}

function shownHeaders(
  { isAdmin }: Call,
  headers: HeaderList = [],
  redact: string[] = [],
): Record<string, string[]> | undefined {
  const shown = headers.map(([name, value]): HeaderList[number] => {
    if (!isAdmin) return [name, WITHHELD];
    const isRedacted = redact.includes("header") || redact.includes(`header[${name.toLowerCase()}]`);
    return [name, isRedacted ? hashed(Buffer.from(value, "latin1")) : value];
  });
  return shown.length > 0 ? headerMapOf(shown) : undefined;
}

/** Empty if an edit has replaced it since the definition was read. */
export async function shownBody({ services, isAdmin }: Call, definition: Definition): Promise<Buffer> {
  if (!isAdmin) return Buffer.from(definition.bodySize > 0 ? WITHHELD : "");
  const bytes = (await unlessRaceLost(readBlob(services, definition.body))) ?? Buffer.alloc(0);
  return definition.qstash?.redact?.includes("body") && bytes.length > 0 ? Buffer.from(hashed(bytes)) : bytes;
}

/** As text, or else under the name with `Base64`. So is text that would grow too much as JSON. */
export function bodyFields(name: string, bytes: Buffer): Record<string, string> {
  if (bytes.length === 0) return {};
  const isText = isUtf8(bytes) && sizeOf(bytes.toString()) < MOST_REPLY_BYTES / 2;
  return isText ? { [name]: bytes.toString() } : { [`${name}Base64`]: bytes.toString("base64") };
}

export async function shownResponse(
  call: Call,
  response: TargetResponse | undefined,
): Promise<{ status: number; header?: Record<string, string[]>; body: Buffer }> {
  if (!response) return { status: 0, body: Buffer.alloc(0) };
  const body = call.isAdmin
    ? Buffer.from((await keptResponseView(call.services, response)).bodyBase64, "base64")
    : Buffer.from(response.size > 0 ? WITHHELD : "");
  return { status: response.status, header: shownHeaders(call, Object.entries(response.headers)), body };
}

/** What messages, schedules and entries of the log have in common. */
export function sharedFields(call: Call, definition: Definition) {
  const qstash: QStashMessage = definition.qstash ?? {};
  const { callback, failureCallback, flowControl, labels, redact } = qstash;
  return {
    method: definition.method,
    header: shownHeaders(call, definition.headers, redact),
    queueName: qstash.queueName,
    scheduleId: qstash.scheduleId,
    callerIP: qstash.callerIp,
    callerIp: qstash.callerIp,
    callback: callback && shownUrl(call, callback.url),
    failureCallback: failureCallback && shownUrl(call, failureCallback.url),
    callbackHeader: shownHeaders(call, callback?.headers, redact),
    failureCallbackHeader: shownHeaders(call, failureCallback?.headers, redact),
    retryDelayExpression: qstash.retryDelay,
    flowControlKey: flowControl?.key,
    parallelism: flowControl?.parallelism,
    rate: flowControl?.rate,
    period: flowControl?.period,
    labels,
    label: labels?.[0],
  };
}

/** All of a message but its body. */
export function messageFields(call: Call, message: DeliveryRecord) {
  const { definition } = message;
  return {
    messageId: message.id,
    url: shownUrl(call, definition.url),
    maxRetries: maxRetriesOf(definition),
    notBefore: message.scheduledAt,
    createdAt: publishedAtOf(message),
    topicName: definition.qstash?.topicName,
    endpointName: definition.qstash?.endpointName,
    ...sharedFields(call, definition),
  };
}

export async function messageView(call: Call, message: DeliveryRecord): Promise<object> {
  return {
    ...messageFields(call, message),
    ...bodyFields("body", await shownBody(call, message.definition)),
  };
}
