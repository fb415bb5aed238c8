import { decodeCursor, encodeCursor } from "../contract/paging.ts";
import type { TriggerRecord } from "../model/trigger.ts";
import { inChunks } from "../runtime/collections.ts";
import { idPrefixAt, isId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { readListedTriggers } from "../store/trigger-lists.ts";
import { readTriggers } from "../store/triggers.ts";
import { chooseCandidates } from "./choose-listings.ts";
import { matchesFilter, type TriggerFilter } from "./filter.ts";

interface ScannedPage {
  matches: TriggerRecord[];
  nextCursor: string | null;
}

/** Reads a project's triggers, newest first by default, `pageSize` at a time, and yields those that match. */
export async function* scanTriggers(
  services: Services,
  projectId: string,
  filter: TriggerFilter,
  cursor: string | undefined,
  pageSize: number,
  /** A scan that goes oldest first needs an end, or it would take in what is created while it runs. */
  oldestFirstUntil?: number,
): AsyncGenerator<ScannedPage> {
  let after = decodeCursor(cursor, isId);
  const end = oldestFirstUntil === undefined ? undefined : idPrefixAt(oldestFirstUntil);
  if (filter.recurringId !== undefined && !isId(filter.recurringId)) return;
  const pageOf = (triggers: (TriggerRecord | undefined)[], resumeAfter?: string): ScannedPage => ({
    matches: triggers
      .filter((trigger) => trigger !== undefined)
      .filter((trigger) => matchesFilter(trigger, filter)),
    nextCursor: encodeCursor(resumeAfter),
  });

  const candidates = await chooseCandidates(services, projectId, filter);
  if (Array.isArray(candidates)) {
    const sorted = candidates.toSorted();
    const ids = end
      ? sorted.filter((id) => id > (after ?? "") && id < end)
      : sorted.filter((id) => after === undefined || id < after).reverse();
    for (const chunk of inChunks(ids, pageSize)) {
      const last = chunk.at(-1);
      yield pageOf(await readTriggers(services, projectId, chunk), last === ids.at(-1) ? undefined : last);
    }
    return;
  }
  const partitions = candidates.partitions.map(({ key }) => ({ key, end }));
  const listing = end ? { ...candidates, partitions, isAscending: true } : candidates;
  do {
    const page = await readListedTriggers(services, projectId, listing, { after, limit: pageSize });
    after = page.resumeAfter;
    yield pageOf(page.triggers, after);
  } while (after !== undefined);
}
