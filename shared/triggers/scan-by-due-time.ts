import { decodeCursor, encodeCursor } from "../contract/paging.ts";
import { isIndexed } from "../migrations/index-old-triggers.ts";
import { isPending, type PendingRecord, type TriggerRecord } from "../model/trigger.ts";
import { refuseField } from "../rules/refusal.ts";
import { compareText } from "../runtime/collections.ts";
import { ApiError } from "../runtime/errors.ts";
import { isId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { duePosition } from "../store/pending-index.ts";
import { LISTINGS, readListedTriggers } from "../store/trigger-lists.ts";
import { readTriggers } from "../store/triggers.ts";
import { listingByName, listingByStatus, listingByTag, readFewIds } from "./choose-listings.ts";
import { matchesFilter, PENDING_STATUSES, type TriggerFilter } from "./filter.ts";

export class NotIndexedYet extends ApiError {
  constructor() {
    super(
      "Unavailable",
      "sort=due works once the upgrade has indexed this project's triggers. Try again later",
    );
  }
}

export function duePositionOf({ next, id }: PendingRecord): string {
  return duePosition(next.at, id);
}

const isDuePosition = (text: string): boolean => /^\d{13,16}#[\w-]{36}$/.test(text);

/** Reads a project's pending triggers soonest first, and yields those that match and are due from a time on. */
export async function* scanByDueTime(
  services: Services,
  projectId: string,
  given: TriggerFilter,
  { cursor, dueFrom, pageSize }: { cursor?: string; dueFrom?: number; pageSize: number },
): AsyncGenerator<{ matches: PendingRecord[]; nextCursor: string | null }> {
  // No attempt is due before its trigger's time.
  const start = decodeCursor(cursor, isDuePosition) ?? duePosition(dueFrom ?? given.since ?? 0, "");
  if (given.recurringId !== undefined && !isId(given.recurringId)) return;
  const filter = { ...given, statuses: given.statuses ?? PENDING_STATUSES };
  const isMatch = (trigger: TriggerRecord | undefined): trigger is PendingRecord =>
    isPending(trigger) && matchesFilter(trigger, filter);

  const hasIndex = await isIndexed(services, projectId);
  const narrower = hasIndex ? listingByTag(projectId, filter) : LISTINGS.all(projectId);
  const few = await readFewIds(services, [
    filter.staysInTag ? undefined : listingByName(projectId, filter),
    narrower,
  ]);
  if (few) {
    const matches = (await readTriggers(services, projectId, few))
      .filter(isMatch)
      .filter((trigger) => duePositionOf(trigger) > start)
      .sort((a, b) => compareText(duePositionOf(a), duePositionOf(b)));
    yield { matches, nextCursor: null };
    return;
  }
  if (filter.staysInTag)
    refuseField("sort", "can be due for a portal key only while its tag has at most 1,000 triggers");
  if (!hasIndex) throw new NotIndexedYet();

  const listing = listingByStatus(projectId, filter, services.clock.now());
  for (let after: string | undefined = start; listing && after !== undefined; ) {
    const page = await readListedTriggers(services, projectId, listing, { after, limit: pageSize });
    after = page.resumeAfter;
    // An entry that lags behind its trigger's new time would put it out of order, and on a later page again.
    const matches = page.listed.flatMap(({ trigger, position }) =>
      isMatch(trigger) && duePositionOf(trigger) === position ? [trigger] : [],
    );
    yield { matches, nextCursor: encodeCursor(after) };
  }
}
