import type { PolicySettings } from "../../../../shared/contract/replies.ts";
import { POLICY_DEFAULTS, type PolicyValues, RETRY_DELAYS } from "../../../../shared/rules/policy-fields.ts";

export interface WindowDraft {
  id: number;
  rate: string;
  length: string;
  unit: string;
}

type NumberName =
  | "maxConcurrent"
  | "requestTimeoutSeconds"
  | "retryMaxAttempts"
  | "retryInitialDelaySeconds"
  | "retryMaxDelaySeconds"
  | "breakerFailures"
  | "breakerProbeSeconds";

type TextName = "fairBy" | "hours" | "weightFrom" | "retryDelaysSeconds";

/** A policy as the form holds it: numbers are text, and empty when they are not set. */
export interface PolicyDraft
  extends Omit<PolicySettings, NumberName | TextName | "throughput" | "on410">,
    Record<NumberName | TextName, string> {
  on410: boolean;
  windows: WindowDraft[];
}

export function draftOf(policy: Partial<PolicySettings>): PolicyDraft {
  return {
    tag: policy.tag ?? "",
    windows: Object.entries(policy.throughput ?? {}).map(([name, rate], id) => ({
      id,
      rate: String(rate),
      length: name.slice(0, -1),
      unit: name.slice(-1),
    })),
    maxConcurrent: String(policy.maxConcurrent ?? ""),
    requestTimeoutSeconds: String(policy.requestTimeoutSeconds ?? ""),
    retryStrategy: policy.retryStrategy ?? "none",
    retryMaxAttempts: String(policy.retryMaxAttempts ?? ""),
    retryInitialDelaySeconds: String(policy.retryInitialDelaySeconds ?? ""),
    retryMaxDelaySeconds: String(policy.retryMaxDelaySeconds ?? ""),
    retryDelaysSeconds: RETRY_DELAYS.toText(policy.retryDelaysSeconds ?? []),
    on410: policy.on410 === "disable",
    hours: policy.hours ?? "",
    weightFrom: policy.weightFrom ?? "",
    retryJitter: policy.retryJitter ?? false,
    retryOn: policy.retryOn ?? "5xx_and_network",
    on429: policy.on429 ?? "retry",
    breakerFailures: String(policy.breakerFailures ?? ""),
    breakerProbeSeconds: String(policy.breakerProbeSeconds ?? ""),
    fairBy: policy.fairBy ?? "",
    ordered: policy.ordered ?? false,
  };
}

export function numberIn(text: string): number | null {
  return text === "" ? null : Number(text);
}

function throughputOf(windows: WindowDraft[]): PolicySettings["throughput"] {
  const throughput: Record<string, number> = {};
  for (const { rate, length, unit } of windows) {
    const name = `${Number(length)}${unit}`;
    if (name in throughput) throw new Error(`The window ${name} is listed twice. Keep one of its rates.`);
    throughput[name] = Number(rate);
  }
  return windows.length === 0 ? null : throughput;
}

/** A field that the form hides keeps its value from `before`, so that no refusal is about one. */
export function settingsOf(draft: PolicyDraft, before: PolicyValues = POLICY_DEFAULTS): PolicySettings {
  const retries = draft.retryStrategy !== "none";
  const isListed = draft.retryStrategy === "list";
  const doubles = draft.retryStrategy === "exponential";
  return {
    tag: draft.tag.trim(),
    throughput: throughputOf(draft.windows),
    maxConcurrent: numberIn(draft.maxConcurrent),
    requestTimeoutSeconds: numberIn(draft.requestTimeoutSeconds),
    retryStrategy: draft.retryStrategy,
    retryMaxAttempts: retries ? numberIn(draft.retryMaxAttempts) : before.retryMaxAttempts,
    retryInitialDelaySeconds:
      retries && !isListed ? numberIn(draft.retryInitialDelaySeconds) : before.retryInitialDelaySeconds,
    retryMaxDelaySeconds: doubles ? numberIn(draft.retryMaxDelaySeconds) : before.retryMaxDelaySeconds,
    retryDelaysSeconds: isListed
      ? RETRY_DELAYS.fromText(draft.retryDelaysSeconds, "retryDelaysSeconds")
      : before.retryDelaysSeconds,
    on410: draft.on410 ? "disable" : null,
    hours: draft.hours.trim() || null,
    weightFrom: draft.weightFrom.trim() || null,
    retryJitter: draft.retryJitter,
    retryOn: draft.retryOn,
    on429: draft.on429,
    breakerFailures: numberIn(draft.breakerFailures),
    breakerProbeSeconds: numberIn(draft.breakerProbeSeconds),
    fairBy: draft.fairBy.trim() || null,
    ordered: draft.ordered,
  };
}
