import type { PolicySettings } from "../../../../shared/contract/replies.ts";
import { RETRY_DELAYS } from "../../../../shared/rules/policy-fields.ts";
import { throughputWindow } from "../../../../shared/rules/throughput.ts";
import { counted, formatCount, formatMs, formatSeconds } from "../text/quantities.ts";

export const RETRY_ON_LABELS: Record<PolicySettings["retryOn"], string> = {
  network_only: "Network errors only",
  "5xx_and_network": "5xx and network errors",
  transient: "408, 429, 5xx and network errors",
  non_2xx: "Any failure",
};

export const ON_429_LABELS: Record<PolicySettings["on429"], string> = {
  retry: "Treat it as a 5xx",
  fail: "Treat it as any 4xx",
  hold: "Hold the tag for as long as it asks",
};

export function hasRateOfZero(policy: PolicySettings | null | undefined): boolean {
  return Object.values(policy?.throughput ?? {}).includes(0);
}

/** What the window allows, which for a rate with a fraction is not what was written. */
export function windowInWords(name: string, rate: number): string {
  const { limit, lengthMs } = throughputWindow(name, rate);
  return `${formatCount(limit)} per ${rate > 0 && rate < 1 ? formatMs(lengthMs) : name}`;
}

export function limitsInWords({ throughput, maxConcurrent }: PolicySettings): string[] {
  return [
    ...Object.entries(throughput ?? {}).map(([name, rate]) => windowInWords(name, rate)),
    ...(maxConcurrent === null ? [] : [`${formatCount(maxConcurrent)} at a time`]),
  ];
}

export function flowInWords({
  on429,
  on410,
  breakerFailures,
  fairBy,
  ordered,
  weightFrom,
  hours,
}: PolicySettings): string {
  return [
    ordered && "one at a time, in order",
    !ordered && fairBy !== null && `turns by ${fairBy}`,
    on429 === "hold" && "held on a 429",
    on429 === "fail" && "a 429 counts as a 4xx",
    on410 && "disabled by a 410",
    hours && `only ${hours}`,
    weightFrom && `weight from ${weightFrom}`,
    breakerFailures !== null && `held after ${counted(breakerFailures, "failure")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The waits as they are, which with rounding and a cap is not always what was written. */
function waitsInWords(policy: PolicySettings): string {
  const first = policy.retryInitialDelaySeconds ?? 0;
  const longest = policy.retryStrategy === "fixed" ? first : (policy.retryMaxDelaySeconds ?? Infinity);
  const waitAfter = (retries: number): number => Math.round(Math.min(first * 2 ** retries, longest));
  if (first === 0 || Math.round(longest) === 0) return "At once";
  if (first >= longest) return `Every ${formatSeconds(waitAfter(0))}`;
  if (Number.isInteger(first)) return `Doubling from ${formatSeconds(first)}`;
  return `After ${[0, 1, 2].map((retries) => formatSeconds(waitAfter(retries))).join(", ")} and so on`;
}

export function retriesInWords(policy: PolicySettings): string {
  const list = policy.retryStrategy === "list" && policy.retryDelaysSeconds;
  if (list)
    return `After ${RETRY_DELAYS.toText(list)}; ${counted(policy.retryMaxAttempts ?? list.length + 1, "attempt")}`;
  const { retryStrategy, retryMaxAttempts } = policy;
  if (retryStrategy === "none" || retryMaxAttempts === 1) return "None";
  return `${waitsInWords(policy)}, ${retryMaxAttempts === null ? "no end" : counted(retryMaxAttempts, "attempt")}`;
}

export function timeoutInWords({ requestTimeoutSeconds }: PolicySettings): string {
  return requestTimeoutSeconds === null ? "Default" : formatSeconds(requestTimeoutSeconds);
}

/** Any one setting, for where two values of it are compared. */
export function settingInWords(name: string, value: unknown): string {
  if (value === null) return "Not set";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (name === "throughput")
    return Object.entries(value as Record<string, number>)
      .map(([window, rate]) => windowInWords(window, rate))
      .join(", ");
  if (typeof value === "object")
    return Array.isArray(value) ? value.join(", ") || "None" : JSON.stringify(value);
  const labels: Record<string, Record<string, string>> = { retryOn: RETRY_ON_LABELS, on429: ON_429_LABELS };
  return labels[name]?.[String(value)] ?? String(value);
}
