import type { Settings } from "../rules/trigger-fields.ts";
import type { HeaderList, Method } from "../rules/trigger-input.ts";

/** What is kept for QStash's protocol beside a trigger's own fields. Only a request's headers and a callback's body read it. */

export interface QStashCallback {
  url: string;
  method: Method;
  headers: HeaderList;
  settings: Settings;
  delaySeconds?: number;
}

export interface FlowLimits {
  parallelism?: number;
  rate?: number;
  /** In seconds. */
  period?: number;
}

export interface QStashMessage {
  callerIp?: string;
  topicName?: string;
  endpointName?: string;
  /** Its publisher may not read the endpoint's URL, so a callback masks it. */
  hidesUrl?: true;
  queueName?: string;
  scheduleId?: string;
  /** Of a schedule, as it was written. */
  cron?: string;
  flowControl?: FlowLimits & { key: string };
  labels?: string[];
  retryDelay?: string;
  /** `body`, `header`, or `header[name]` in lower case. */
  redact?: string[];
  callback?: QStashCallback;
  failureCallback?: QStashCallback;
}

export interface QStashKeys {
  current: string;
  next: string;
}

/** QStash spells names as Go does, and gives each a list of values. */
export function headerMapOf(headers: HeaderList): Record<string, string[]> {
  const map = new Map<string, string[]>();
  for (const [given, value] of headers) {
    const name = given.toLowerCase().replace(/(?<=^|-)[a-z]/g, (letter) => letter.toUpperCase());
    map.set(name, [...(map.get(name) ?? []), value]);
  }
  return Object.fromEntries(map);
}

export function maxRetriesOf({ retryMaxAttempts, retryDelaysSeconds = [] }: Settings): number {
  return retryMaxAttempts === undefined ? retryDelaysSeconds.length : retryMaxAttempts - 1;
}
