import { type Answer, isOutage } from "./answers.ts";
import { SECOND_MS } from "./durations.ts";
import { MAX_DELAY_SECONDS, type PolicyValues } from "./policy-fields.ts";

export interface RetrySettings {
  strategy: "fixed" | "exponential" | "list";
  /** With `list`. */
  delaysSeconds?: number[];
  initialDelaySeconds: number;
  maxDelaySeconds?: number;
  maxAttempts?: number;
  jitter: boolean;
  on: PolicyValues["retryOn"];
  /** Without this, a 429 counts as a 5xx. */
  on429?: "fail";
  /** A wait that the response asks for takes the place of these. */
  isExact?: true;
}

/** Undefined if the failure is not retried. `randomFraction` is from 0 up to 1. */
export function retryWaitMs(
  retry: RetrySettings,
  attemptNumber: number,
  answer: Answer,
  randomFraction: number,
): number | undefined {
  if (!isRetried(retry, answer) || attemptNumber >= (retry.maxAttempts ?? Infinity)) return undefined;
  const ownMs = retryDelaySeconds(retry, attemptNumber, randomFraction) * SECOND_MS;
  return retry.isExact ? (answer.exactWaitMs ?? ownMs) : Math.max(ownMs, answer.waitMs ?? 0);
}

/** The last one repeats. */
export function listedDelaySeconds(list: number[], failedAttemptNumber: number): number {
  return list[Math.min(failedAttemptNumber, list.length) - 1] ?? 0;
}

function plainDelaySeconds(retry: RetrySettings, failedAttemptNumber: number): number {
  const { strategy, initialDelaySeconds, delaysSeconds = [], maxDelaySeconds = Infinity } = retry;
  if (strategy === "list") return listedDelaySeconds(delaysSeconds, failedAttemptNumber);
  // The doubling reaches Infinity in the end, and 0 times that is NaN.
  if (strategy === "fixed" || initialDelaySeconds === 0) return initialDelaySeconds;
  return Math.min(initialDelaySeconds * 2 ** (failedAttemptNumber - 1), maxDelaySeconds);
}

export function retryDelaySeconds(
  retry: RetrySettings,
  failedAttemptNumber: number,
  randomFraction: number,
): number {
  const seconds = plainDelaySeconds(retry, failedAttemptNumber);
  const jitterFactor = retry.jitter ? 0.5 + randomFraction : 1;
  return Math.min(Math.round(seconds * jitterFactor), MAX_DELAY_SECONDS);
}

function isRetried({ on, on429 }: RetrySettings, answer: Answer): boolean {
  const { kind } = answer;
  switch (on) {
    case "network_only":
      return kind === "none";
    case "5xx_and_network":
      return isOutage(answer) || (kind === "rateLimited" && on429 !== "fail");
    case "transient":
      return isOutage(answer) || kind === "rateLimited" || kind === "requestTimeout";
    case "non_2xx":
      return true;
  }
}
