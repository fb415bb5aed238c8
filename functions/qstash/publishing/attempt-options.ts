import type { QStashCallback } from "../../../shared/model/qstash.ts";
import {
  MAX_DELAY_SECONDS,
  MAX_TIMEOUT_SECONDS,
  MOST_RETRY_DELAYS,
} from "../../../shared/rules/policy-fields.ts";
import { refuseField } from "../../../shared/rules/refusal.ts";
import type { Settings } from "../../../shared/rules/trigger-fields.ts";
import type { Method } from "../../../shared/rules/trigger-input.ts";
import type { TargetGuard } from "../../../shared/sending/target-guard.ts";
import { checkTargetUrl } from "../../../shared/sending/target-url.ts";
import { LONGEST_LAMBDA_TIMEOUT_SECONDS } from "../../../shared/topology.ts";
import { durationSeconds, wholeNumber } from "../http/values.ts";
import type { Options } from "./options.ts";
import { parseRetryExpression } from "./retry-expression.ts";

/** The options that a message and its callbacks share, as a trigger's settings. */

const METHODS: Method[] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const DEFAULT_RETRIES = 3;
const MOST_RETRIES = 1000;
const DAY_SECONDS = 86_400;

export type AttemptOptions = Pick<
  Settings,
  "requestTimeoutSeconds" | "retryMaxAttempts" | "retryDelaysSeconds" | "retryOn" | "retryAfter"
>;

const backoffSeconds = (retried: number): number => Math.floor(Math.exp(2.5 * (retried + 1)));

function expressionSeconds(text: string, name: string): (retried: number) => number {
  const waitMsOf = parseRetryExpression(text, name);
  return (retried) => {
    const seconds = Math.ceil(waitMsOf(retried) / 1000);
    if (Number.isNaN(seconds)) refuseField(name, `gives no number when retried is ${retried}`);
    return Math.max(0, seconds);
  };
}

/** Each wait is worked out now, so an executor meets only a list. Its last wait repeats. */
function retryDelaysOf(options: Options, retries: number): number[] {
  const secondsOf = options.read("Retry-Delay", expressionSeconds) ?? backoffSeconds;
  const length = Math.min(Math.max(retries, 1), MOST_RETRY_DELAYS);
  const delays = Array.from({ length }, (_, retried) => Math.min(secondsOf(retried), DAY_SECONDS));
  return delays.slice(0, delays.findLastIndex((delay) => delay !== delays.at(-1)) + 2);
}

export function methodOf(options: Options): Method {
  const word = options.get("Method")?.toUpperCase() ?? "POST";
  const method = METHODS.find((each) => each === word);
  return method ?? refuseField(options.nameOf("Method"), `must be one of ${METHODS.join(", ")}`);
}

export function delaySecondsOf(options: Options): number | undefined {
  return (
    options.read("Delay", (text, name) => durationSeconds(text, name, 0, MAX_DELAY_SECONDS)) || undefined
  );
}

export function attemptOptionsOf(options: Options, usualRetries = DEFAULT_RETRIES): AttemptOptions {
  const retries =
    options.read("Retries", (text, name) => wholeNumber(text, name, 0, MOST_RETRIES)) ?? usualRetries;
  const timeout = options.read("Timeout", (text, name) =>
    durationSeconds(text, name, 1, MAX_TIMEOUT_SECONDS),
  );
  return {
    requestTimeoutSeconds: timeout ?? LONGEST_LAMBDA_TIMEOUT_SECONDS,
    retryMaxAttempts: retries + 1,
    retryDelaysSeconds: retryDelaysOf(options, retries),
    retryOn: "non_2xx",
    retryAfter: "exact",
  };
}

export function callbackOf(
  options: Options,
  option: "Callback" | "Failure-Callback",
  retries: number,
  guard: TargetGuard,
): QStashCallback | undefined {
  const own = options.under(option);
  return options.read(option, (url, name) => ({
    url: checkTargetUrl(url, guard, name),
    method: methodOf(own),
    headers: own.forwarded(),
    settings: attemptOptionsOf(own, retries),
    delaySeconds: delaySecondsOf(own),
  }));
}
