import { byPolicyField, POLICY_FIELDS, type PolicyFieldName, type TagPolicy } from "./policy-fields.ts";
import { patternPrefix } from "./tags.ts";
import { type ThroughputWindow, throughputWindow } from "./throughput.ts";
import { parseWeightSource, type WeightSource } from "./weight-source.ts";

export const DEFAULT_TIMEOUT_SECONDS = 300;
const DEFAULT_PROBE_SECONDS = 60;

export interface PolicyIndex {
  byTag: Pick<Map<string, TagPolicy>, "get">;
  byPrefix: Map<string, TagPolicy>;
  /** Longest first. Finding a tag's patterns takes a look-up per length, however many patterns there are. */
  prefixLengths: number[];
  hasHours: boolean;
}

export interface Limits {
  windows: ThroughputWindow[];
  maxConcurrent?: number;
  holdsOn429?: true;
  disablesOn410?: true;
  /** Only with windows. */
  weightFrom?: WeightSource;
  breaker?: { failures: number; probeMs: number };
  fairBy?: string;
  isOrdered?: true;
  /** From a pause, which stands apart from the policy. */
  pausedUntil?: number;
}

export function indexPolicies(policies: TagPolicy[]): PolicyIndex {
  const byTag = new Map<string, TagPolicy>();
  const byPrefix = new Map<string, TagPolicy>();
  for (const policy of policies) {
    const prefix = patternPrefix(policy.tag);
    if (prefix === undefined) byTag.set(policy.tag, policy);
    else byPrefix.set(prefix, policy);
  }
  const lengths = new Set([...byPrefix.keys()].map((prefix) => prefix.length));
  return {
    byTag,
    byPrefix,
    prefixLengths: [...lengths].sort((a, b) => b - a),
    hasHours: policies.some(({ hours }) => hours),
  };
}

export function policyCovers(policyTag: string, tag: string): boolean {
  const prefix = patternPrefix(policyTag);
  return prefix === undefined ? tag === policyTag : tag.startsWith(prefix);
}

/** The tag's own policy laid over the patterns that match it: each setting is from the most specific that sets it. */
export function policyOf(index: PolicyIndex, tag: string): TagPolicy | undefined {
  const layers = matchingPolicies(index, tag);
  const [top] = layers;
  if (!top || layers.length === 1) return top;
  return {
    ...top,
    ...byPolicyField(({ goesWith }, name) => {
      const deciding = (goesWith ?? name) as PolicyFieldName;
      return (layers.find((layer) => layer[deciding] !== POLICY_FIELDS[deciding].default) ?? top)[name];
    }),
  };
}

/** Undefined for a tag that can never make a trigger wait. */
export function limitsOf(index: PolicyIndex, tag: string): Limits | undefined {
  const policy = policyOf(index, tag);
  if (!policy) return undefined;
  const windows = Object.entries(policy.throughput ?? {}).map(([name, rate]) => throughputWindow(name, rate));
  const { maxConcurrent, on429, breakerFailures, breakerProbeSeconds, fairBy, ordered } = policy;
  const limits: Limits = { windows };
  if (maxConcurrent !== null) limits.maxConcurrent = maxConcurrent;
  if (on429 === "hold") limits.holdsOn429 = true;
  if (policy.on410 === "disable") limits.disablesOn410 = true;
  if (policy.weightFrom && windows.length > 0) limits.weightFrom = parseWeightSource(policy.weightFrom);
  if (breakerFailures !== null)
    limits.breaker = {
      failures: breakerFailures,
      probeMs: (breakerProbeSeconds ?? DEFAULT_PROBE_SECONDS) * 1000,
    };
  if (ordered) limits.isOrdered = true;
  // Order leaves nothing for fairness to decide.
  else if (fairBy !== null) limits.fairBy = fairBy;
  return windows.length > 0 || Object.keys(limits).length > 1 ? limits : undefined;
}

/** How many of the tag's requests may be in flight. */
export function capOf({ maxConcurrent, isOrdered }: Limits): number | undefined {
  return isOrdered ? 1 : maxConcurrent;
}

/** The most specific first. */
export function matchingPolicies({ byTag, byPrefix, prefixLengths }: PolicyIndex, tag: string): TagPolicy[] {
  const patterns = prefixLengths.map((length) => length <= tag.length && byPrefix.get(tag.slice(0, length)));
  return [byTag.get(tag), ...patterns].filter((policy) => typeof policy === "object");
}
