import type { TargetResponse } from "../model/response.ts";
import type { ResponseHead } from "../rules/answers.ts";
import type { TargetRequest } from "../rules/trigger-input.ts";

export const LATE_CONNECTION_MS = 100;

export interface SendOrder {
  request: TargetRequest;
  /** Covers connecting, writing and waiting for the status, from `notBefore` or the call if that is later. */
  timeoutSeconds: number;
  /** The connection may open earlier; no byte of the request leaves before this time. */
  notBefore: number;
  /** Asks for the result's `wholeBody`: decoded, up to `WHOLE_BODY_BYTES` and one more, which shows a cut. */
  readsWholeBody?: boolean;
  /** Asked if connecting has made the request over `LATE_CONNECTION_MS` late. False withholds it. */
  isStillWanted?(): Promise<boolean>;
  /** Asked once, on a connected socket, in the same tick as the first write. False withholds the request. */
  mayWrite(): boolean;
  /** The whole request has been handed to the network. */
  onFlushed(at: number): void;
  /** The status has arrived, so the target has seen the request. */
  onStatus(at: number, head: ResponseHead): void;
}

/** `startedAt` is the first write or, if there was none, when the timeout began. */
export type SendResult =
  | { kind: "withheld" }
  | { kind: "response"; startedAt: number; endedAt: number; response: TargetResponse; wholeBody?: Buffer }
  | { kind: "failure"; startedAt: number; endedAt: number; errorMessage: string };

/** One per executor run, because pooled sockets die while a Lambda is frozen. */
export interface Sender {
  /** Never rejects, and never writes a request twice. */
  send(order: SendOrder): Promise<SendResult>;
  /** A hint that a request to each URL will be ordered with this `notBefore`, so that its connection can open now. */
  connectAhead?(urls: string[], notBefore: number): void;
  close(): void;
}
