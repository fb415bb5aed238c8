import type { Trigger } from "../contract/replies.ts";
import type { Outcome, TriggerStatus } from "../model/statuses.ts";
import {
  filteredOutcomeOf,
  outcomeOf,
  scheduledAtOf,
  shownStatusOf,
  type TriggerRecord,
} from "../model/trigger.ts";
import { policyCovers } from "../rules/policy-resolution.ts";

export const PENDING_STATUSES: readonly TriggerStatus[] = ["registered", "queued", "retrying"];

export interface TriggerFilter {
  /** Any of these. */
  statuses?: readonly TriggerStatus[];
  kind?: Trigger["kind"];
  outcome?: Outcome | "dismissed";
  /** A tag or a pattern. */
  tag?: string;
  /** Nothing but the tag's own rows is read, so that no cursor or short page tells of other triggers. */
  staysInTag?: boolean;
  customKey?: string;
  recurringId?: string;
  /** Both bound `scheduledAt`, inclusively. */
  since?: number;
  until?: number;
  /** When it became a dead letter. The end never comes without the start. */
  failedSince?: number;
  failedUntil?: number;
}

/** A recurring trigger's time is only its next run, so a range of times must not reach it by accident. */
function isInRange(trigger: TriggerRecord, { since, until, kind }: TriggerFilter): boolean {
  if (since === undefined && until === undefined) return true;
  if (trigger.kind === "recurring" && kind !== "recurring") return false;
  const at = scheduledAtOf(trigger);
  return at >= (since ?? -Infinity) && at <= (until ?? Infinity);
}

function hasFailedIn(trigger: TriggerRecord, since: number, until = Infinity): boolean {
  if (trigger.kind === "recurring" || outcomeOf(trigger) !== "failed") return false;
  const at = trigger.execution?.endedAt ?? 0;
  return at >= since && at <= until;
}

export function wantedOutcomeOf({ outcome, failedSince }: TriggerFilter): TriggerFilter["outcome"] {
  return outcome ?? (failedSince === undefined ? undefined : "failed");
}

export function matchesFilter(trigger: TriggerRecord, filter: TriggerFilter): boolean {
  const allows = <T>(wanted: T | undefined, actual: T): boolean => wanted === undefined || wanted === actual;
  const { statuses, tag, failedSince } = filter;
  return (
    !trigger.isErased &&
    (statuses?.includes(shownStatusOf(trigger)) ?? true) &&
    allows<TriggerRecord["kind"]>(filter.kind, trigger.kind) &&
    allows<string | null>(wantedOutcomeOf(filter), filteredOutcomeOf(trigger)) &&
    allows(filter.customKey, trigger.customKey) &&
    allows(filter.recurringId, trigger.kind === "recurring" ? undefined : trigger.run?.recurringId) &&
    (tag === undefined || trigger.definition.tags.some((own) => policyCovers(tag, own))) &&
    (failedSince === undefined || hasFailedIn(trigger, failedSince, filter.failedUntil)) &&
    isInRange(trigger, filter)
  );
}
