import { askedWaitMs, exactlyAskedMs, resetWaitMs } from "./asked-wait.ts";

/** What a target's response means. No other file reads its status code. */

export interface ResponseHead {
  status: number;
  /** By lower-case name. */
  headers: Record<string, string>;
}

export type AnswerKind =
  | "success"
  /** A network failure, a timeout or a dead executor. */
  | "none"
  | "serverError"
  | "rateLimited"
  | "requestTimeout"
  | "unauthorized"
  | "gone"
  | "rejected";

export interface Answer {
  at: number;
  kind: AnswerKind;
  /** How long it asks the sender to stay away. */
  waitMs?: number;
  /** For `retryAfter: "exact"`, which takes the reset of a rate limit at its word after any failure. */
  exactWaitMs?: number;
  /** It says "not now", which holds a tag under `on429: "hold"`. */
  isRefusal?: boolean;
  forbidsRetry?: boolean;
}

const KINDS: Record<number, AnswerKind> = {
  401: "unauthorized",
  408: "requestTimeout",
  410: "gone",
  429: "rateLimited",
};

/** With an acknowledgement's URL, it says that the work goes on. */
export const ACCEPTED = 202;

export function isAccepted(head: ResponseHead | undefined): boolean {
  return head?.status === ACCEPTED;
}

export function locationIn(head: ResponseHead | undefined): string | undefined {
  return head && head.status < 400 ? head.headers.location : undefined;
}

/** The response that an acknowledgement is judged as. */
export function headOfAck(hasSucceeded: boolean, mayRetry: boolean): ResponseHead {
  return { status: hasSucceeded ? 200 : 500, headers: { "duecall-retry": String(mayRetry) } };
}

export function kindOfStatus(status: number | undefined): AnswerKind {
  if (status === undefined) return "none";
  if (status >= 200 && status <= 299) return "success";
  return status >= 500 && status <= 599 ? "serverError" : (KINDS[status] ?? "rejected");
}

export function answerOf(head: ResponseHead | undefined, at: number): Answer {
  const kind = kindOfStatus(head?.status);
  if (!head || kind === "success") return { at, kind };
  const { status, headers } = head;
  const says = (name: string, word: string): boolean =>
    headers[name]?.split(",").some((value) => value.trim().toLowerCase() === word) ?? false;
  const waitMs = askedWaitMs(headers, at);
  const forbidsRetry =
    says("duecall-retry", "false") ||
    says("webhook-delivery", "abort-message") ||
    (status === 489 && says("upstash-nonretryable-error", "true"));
  const answer = { at, kind, waitMs, exactWaitMs: exactlyAskedMs(headers, at), forbidsRetry };
  // GitHub answers 403 past its rate limits.
  const isPastLimit = status === 403 && (waitMs !== undefined || says("x-ratelimit-remaining", "0"));
  // Many APIs send the time of the reset with every response, so it says nothing about other failures.
  if (kind === "rateLimited" || isPastLimit)
    return { ...answer, kind: "rateLimited", waitMs: waitMs ?? resetWaitMs(headers, at), isRefusal: true };
  return { ...answer, isRefusal: status === 503 && waitMs !== undefined };
}

/** Whether it counts toward a breaker. */
export function isOutage({ kind }: Answer): boolean {
  return kind === "none" || kind === "serverError";
}
