import { headerMapOf, maxRetriesOf, type QStashCallback, type QStashMessage } from "../model/qstash.ts";
import type { DeliveryRecord } from "../model/trigger.ts";
import type { HeaderList } from "../rules/trigger-input.ts";
import type { Services } from "../runtime/services.ts";
import { maskUrl } from "../sending/target-url.ts";
import { readBlob } from "../store/blobs.ts";
import { keptResponseView } from "./kept-responses.ts";

export function dlqIdOf({ id, execution }: DeliveryRecord): string {
  return `${execution?.attemptNumber ?? 0}-${id}`;
}

/** An instance is stored long before its run, and is a message only from then on. */
export function publishedAtOf({ run, definition, createdAt }: DeliveryRecord): number {
  return run ? run.at - (definition.runDelaySeconds ?? 0) * 1000 : createdAt;
}

/** Undefined once an edit has given it another callback URL, which must not be told the stored request. */
export function withQStashCallbacks({ definition }: DeliveryRecord): QStashMessage | undefined {
  const { qstash, callbackUrl } = definition;
  return callbackUrl === (qstash?.callback ?? qstash?.failureCallback)?.url ? qstash : undefined;
}

function withContentType(headers: HeaderList): HeaderList {
  return "Content-Type" in headerMapOf(headers)
    ? headers
    : [["Content-Type", "application/json"], ...headers];
}

/** What QStash would send of the trigger's latest attempt: its callback, and after the last failure that one too. */
export async function qstashCallbacksOf(
  services: Services,
  trigger: DeliveryRecord,
  qstash: QStashMessage,
): Promise<(QStashCallback & { message: object })[]> {
  const { definition, execution, status } = trigger;
  const response = execution?.response && (await keptResponseView(services, execution.response));
  const told = {
    status: response?.status ?? 0,
    header: headerMapOf(Object.entries(response?.headers ?? {})),
    body: response?.bodyBase64 ?? "",
    retried: (execution?.attemptNumber ?? 1) - 1,
    maxRetries: maxRetriesOf(definition),
    sourceMessageId: trigger.id,
    url: qstash.hidesUrl ? maskUrl(definition.url) : definition.url,
    method: definition.method,
    sourceHeader: headerMapOf(definition.headers),
    sourceBody: (await readBlob(services, definition.body)).toString("base64"),
    notBefore: trigger.scheduledAt,
    createdAt: publishedAtOf(trigger),
    topicName: qstash.topicName,
    endpointName: qstash.endpointName,
    scheduleId: qstash.scheduleId,
    callerIP: qstash.callerIp,
  };
  const telling = (callback: QStashCallback | undefined, message: object) =>
    callback ? [{ ...callback, headers: withContentType(callback.headers), message }] : [];
  if (status === "expired") return telling(qstash.failureCallback, told);
  const failed = execution?.isDeadLetter ? qstash.failureCallback : undefined;
  return [...telling(qstash.callback, told), ...telling(failed, { ...told, dlqId: dlqIdOf(trigger) })];
}
