import { namesTag, PROJECT_GATE, pausedUntil } from "../model/pause.ts";
import type { Config } from "../projects/config.ts";
import { capOf, type Limits, limitsOf, policyCovers } from "../rules/policy-resolution.ts";
import type { ThroughputWindow } from "../rules/throughput.ts";

const NO_LIMITS: Limits = { windows: [] };

/** What the tag's gate enforces: its policy, and any pause. */
export function limitsAt({ index, pauses }: Config, tag: string): Limits {
  const limits = (tag !== PROJECT_GATE && limitsOf(index, tag)) || NO_LIMITS;
  return pauses.length === 0 ? limits : { ...limits, pausedUntil: pausedUntil(pauses, tag) };
}

/** Whether a request that `before` let through may be one that `limits` would stop. */
export function isStricter(limits: Limits, before: Limits): boolean {
  const wasKept = ({ lengthMs, limit }: ThroughputWindow): boolean =>
    before.windows.some((window) => window.lengthMs === lengthMs && window.limit <= limit);
  return (
    !limits.windows.every(wasKept) ||
    (capOf(limits) ?? Infinity) < (capOf(before) ?? Infinity) ||
    (limits.pausedUntil ?? 0) > (before.pausedUntil ?? 0) ||
    (["isOrdered", "holdsOn429", "breaker", "disablesOn410"] as const).some(
      (setting) => limits[setting] && !before[setting],
    )
  );
}

/** The gates that a trigger with these tags must pass. A project's pause stops all gates, so any one will do for it. */
export function gatesFor({ index, pauses }: Config, tags: string[]): string[] {
  const gates = tags
    .filter((tag) => limitsOf(index, tag) || pauses.some((pause) => namesTag(pause, tag)))
    .sort();
  return gates.length === 0 && pauses.some(({ tag }) => tag === undefined) ? [PROJECT_GATE] : gates;
}

/** A group at a fair gate: the tag that matches its `fairBy`, or for all with none, the pattern itself. */
export function groupAt(config: Config, gateTag: string, tags: string[]): string | undefined {
  const { fairBy } = limitsAt(config, gateTag);
  return (
    fairBy && (tags.toSorted().findLast((tag) => tag !== gateTag && policyCovers(fairBy, tag)) ?? fairBy)
  );
}

/** A line holds triggers that have the same gates, and the same group at each fair one. */
export function lineFor(config: Config, gates: string[], tags: string[]): string[] {
  return [...new Set([...gates, ...gates.flatMap((gate) => groupAt(config, gate, tags) ?? [])])].sort();
}
