import type * as v from "valibot";
import type { TriggerFiltersSchema } from "../../shared/contract/requests.ts";
import type { ExecutionsQuerySchema } from "../../shared/contract/trigger-endpoints.ts";
import { TRIGGER_STATUSES, type TriggerStatus } from "../../shared/model/statuses.ts";
import type { Caller } from "../../shared/projects/callers.ts";
import type { ExecutionFilter } from "../../shared/reports/executions.ts";
import { resolvePeriod } from "../../shared/rules/periods.ts";
import { quote, refuseField } from "../../shared/rules/refusal.ts";
import { isTag, isTagOrPattern, TAG_FORMAT } from "../../shared/rules/tags.ts";
import { PENDING_STATUSES, type TriggerFilter } from "../../shared/triggers/filter.ts";

type GivenFilters = v.InferOutput<typeof TriggerFiltersSchema>;

export function checkOneTag(tag: string): string {
  if (!isTag(tag)) refuseField("tag", `must be one tag, ${TAG_FORMAT}; got ${quote(tag)}`);
  return tag;
}

/** A list of tags would match nothing, and look like an empty result. */
export function checkTagFilter(tag: string): string {
  if (!isTagOrPattern(tag))
    refuseField("tag", `must be one tag, ${TAG_FORMAT}, or a pattern that ends in *; got ${quote(tag)}`);
  return tag;
}

function statusesOf(list: string): TriggerStatus[] {
  const words = list.split(",").map((word) => word.trim().toLowerCase());
  const given = words.filter((word) => word !== "");
  return (given.length > 0 ? given : [list]).flatMap((word) => {
    if (word === "pending") return PENDING_STATUSES;
    const known = TRIGGER_STATUSES.find((status) => status === word);
    const rule = `must be one of ${TRIGGER_STATUSES.join(", ")} or pending, or several with commas between`;
    return known ?? refuseField("status", `${rule}; got ${quote(word)}`);
  });
}

/** What the filters of triggers and of executions have in common. */
function tagAndRangeOf(
  { tag, since, until }: Pick<GivenFilters, "tag" | "since" | "until">,
  now: number,
): Pick<TriggerFilter, "tag" | "since" | "until"> {
  return { ...(tag !== undefined && { tag: checkTagFilter(tag) }), ...resolvePeriod({ since, until }, now) };
}

export function triggerFilterOf(given: GivenFilters, now: number): TriggerFilter {
  const { status, tag, since, until, failedSince, failedUntil, ...exact } = given;
  const filter: TriggerFilter = { ...exact, ...tagAndRangeOf({ tag, since, until }, now) };
  if (status !== undefined) filter.statuses = statusesOf(status);
  if (failedSince !== undefined || failedUntil !== undefined) {
    const failed = resolvePeriod({ since: failedSince, until: failedUntil }, now, undefined, [
      "failedSince",
      "failedUntil",
    ]);
    filter.failedSince = failed.since ?? 0;
    filter.failedUntil = failed.until;
  }
  return filter;
}

/** Only a pending trigger has a due time, so any other would be left out without a word. */
export function checkSortableByDue({ statuses = [], kind, outcome, failedSince }: TriggerFilter): void {
  const asksForOthers = kind === "recurring" || outcome !== undefined || failedSince !== undefined;
  if (asksForOthers || statuses.some((status) => !PENDING_STATUSES.includes(status)))
    refuseField("sort", `can be due only for pending triggers: ${PENDING_STATUSES.join(", ")}`);
}

export function executionFilterOf(
  given: Omit<v.InferOutput<typeof ExecutionsQuerySchema>, "limit" | "cursor">,
  now: number,
): ExecutionFilter {
  const { triggerId, outcome, deadLetterOnly } = given;
  return { triggerId, outcome, deadLetterOnly: deadLetterOnly === "true", ...tagAndRangeOf(given, now) };
}

export function confinementOf({ portal }: Caller): Pick<TriggerFilter, "staysInTag"> {
  return portal ? { staysInTag: true } : {};
}
