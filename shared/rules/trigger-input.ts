import type { FieldName, FieldValues } from "./trigger-fields.ts";
import type { Weights } from "./weights.ts";

export const METHODS = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"] as const;
export type Method = (typeof METHODS)[number];

/** In order, with repeats and the caller's letter case. Each character of a value stands for one byte. */
export type HeaderList = [name: string, value: string][];

export interface TargetRequest {
  method: Method;
  /** As given, with any credentials. */
  url: string;
  headers: HeaderList;
  body: Buffer;
  /** Without this, a GET, HEAD or OPTIONS is sent with none. */
  hasBodyWithAnyMethod?: boolean;
}

/** Times as the caller wrote them: what they mean depends on a `now` that is fixed later. */
export type TimingInput = Pick<FieldValues, "scheduledAt"> &
  Partial<Pick<FieldValues, "timezone" | "expiresAt" | "runMissed" | "startsAt" | "spreadSeconds">>;

/** A `/schedule` call or one item of `/bulk` or `/declare`, checked in all but its times. Defaults are left out. */
export interface TriggerInput
  extends TimingInput,
    Partial<Omit<FieldValues, keyof TimingInput | "url" | "weights">> {
  request: TargetRequest;
  tags: string[];
  weights?: Weights;
  runDelaySeconds?: number;
  /** Not part of what the call asks for: a repeat may have another. */
  callerTraceId?: string;
  /** The field's name as the caller knows it, such as `ttr-scheduled-at` or `items[3].scheduledAt`. */
  nameOf(field: FieldName): string;
}

export function carriesBody(method: Method): boolean {
  return method !== "GET" && method !== "HEAD" && method !== "OPTIONS";
}
