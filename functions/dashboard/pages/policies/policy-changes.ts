import type { PolicyChange } from "../../../../shared/client/types.ts";
import type { PolicySettings } from "../../../../shared/contract/replies.ts";
import { POLICY_DEFAULTS } from "../../../../shared/rules/policy-fields.ts";

type Name = keyof PolicySettings;
type Rates = Record<string, number | undefined>;

const NAMES = ["tag", ...Object.keys(POLICY_DEFAULTS)] as Name[];

function windowsChanged(before: Rates, after: Rates): string[] {
  return Object.keys({ ...before, ...after }).filter((window) => before[window] !== after[window]);
}

export function changesBetween(before: PolicySettings, after: PolicySettings): PolicyChange {
  const differs = (name: Name): boolean =>
    name === "throughput"
      ? windowsChanged(before[name] ?? {}, after[name] ?? {}).length > 0
      : before[name] !== after[name];
  return Object.fromEntries(NAMES.filter(differs).map((name) => [name, after[name]]));
}

export interface Merge {
  /** Makes the edit on top of `theirs`. Where the two clash, it makes the settings as in `mine`. */
  change: PolicyChange;
  /** What someone else has changed, and the edit would undo or give another meaning. */
  conflicts: Name[];
}

/** Settings of one group only make sense together, so a mix of two people's would be what neither chose. */
function groupOf(name: Name): string {
  if (name === "fairBy") return "ordered";
  return /^(retry|breaker)/.exec(name)?.[0] ?? name;
}

/** Undefined if both have changed one window, which either may have given another length. */
function mergedRates(base: Rates, mine: Rates, theirs: Rates): Rates | undefined {
  const changed = windowsChanged(base, mine);
  if (windowsChanged(base, theirs).some((window) => changed.includes(window))) return undefined;
  const rates = Object.entries({
    ...theirs,
    ...Object.fromEntries(changed.map((name) => [name, mine[name]])),
  });
  return Object.fromEntries(rates.filter(([, rate]) => rate !== undefined));
}

/** Of two edits of `base`, adds `mine` to `theirs`: group by group, and window by window. */
export function mergeEdits(base: PolicySettings, mine: PolicySettings, theirs: PolicySettings): Merge {
  const namesIn = (change: PolicyChange): Name[] => Object.keys(change) as Name[];
  const myGroups = namesIn(changesBetween(base, mine)).map(groupOf);
  const theirGroups = namesIn(changesBetween(base, theirs)).map(groupOf);
  const differing = namesIn(changesBetween(theirs, mine)).filter((name) => myGroups.includes(groupOf(name)));
  const change: PolicyChange = Object.fromEntries(differing.map((name) => [name, mine[name]]));
  const rates = mergedRates(base.throughput ?? {}, mine.throughput ?? {}, theirs.throughput ?? {});
  if (rates && "throughput" in change)
    change.throughput = Object.keys(rates).length > 0 ? (rates as Record<string, number>) : null;

  const conflicts = differing.filter((name) =>
    name === "throughput" ? !rates : theirGroups.includes(groupOf(name)),
  );
  // After their rename, the edit would reach other triggers than it was meant for.
  const isRenamed = differing.length > 0 && theirs.tag !== base.tag && mine.tag === base.tag;
  return { change, conflicts: isRenamed ? ["tag", ...conflicts] : conflicts };
}
