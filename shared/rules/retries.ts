import { type Answer, isOutage } from "./answers.ts";
import { DAY_MS, SECOND_MS } from "./durations.ts";
import type { PolicyValues } from "./policy-fields.ts";

const MAX_DELAY_SECONDS = (365 * DAY_MS) / SECOND_MS;

export interface RetrySettings {
  strategy: "fixed" | "exponential";
  initialDelaySeconds: number;
  maxDelaySeconds?: number;
  maxAttempts?: number;
  jitter: boolean;
  on: PolicyValues["retryOn"];
  /** Without this, a 429 counts as a 5xx. */
  on429?: "fail";
}

/** Undefined if the failure is not retried. `randomFraction` is from 0 up to 1. */
export function retryWaitMs(
  retry: RetrySettings,
  attemptNumber: number,
  answer: Answer,
  randomFraction: number,
): number | undefined {
  if (!isRetried(retry, answer) || attemptNumber >= (retry.maxAttempts ?? Infinity)) return undefined;
  return Math.max(retryDelaySeconds(retry, attemptNumber, randomFraction) * SECOND_MS, answer.waitMs ?? 0);
}

export function retryDelaySeconds(
  retry: RetrySettings,
  failedAttemptNumber: number,
  randomFraction: number,
): number {
  // The doubling reaches Infinity in the end, and 0 times that is NaN.
  if (retry.initialDelaySeconds === 0) return 0;
  const seconds =
    retry.strategy === "fixed"
      ? retry.initialDelaySeconds
      : Math.min(
          retry.initialDelaySeconds * 2 ** (failedAttemptNumber - 1),
          retry.maxDelaySeconds ?? Infinity,
        );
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
