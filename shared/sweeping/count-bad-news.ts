import { type BadNews, withBadNews } from "../model/alert.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { type AlertState, saveAlertState } from "../store/alerts.ts";
import { badNewsKey, badNewsShards, readBadNews, readUncounted, retireBadNews } from "../store/bad-news.ts";
import type { TableKey } from "../store/items.ts";

const ROWS_PER_SHARD = 50;

/** More wait for the next alert, so that the draft fits in an item. */
const MOST_HELD_TAGS = 2000;

/** Adds rows to the draft and names them in the same write, so that none is counted twice before it is deleted. */
async function countRows(services: Services, state: AlertState, rows: BadNews[]): Promise<AlertState> {
  if (rows.length === 0) return state;
  const draft = withBadNews(state.draft, await readUncounted(services, state.projectId, rows));
  const counted = { keys: rows.map((news) => badNewsKey(state.projectId, news)) };
  return retireCounted(services, await saveAlertState(services, { ...state, draft, counted }));
}

async function retireCounted(services: Services, state: AlertState): Promise<AlertState> {
  if (state.counted) await retireBadNews(services, state.counted.keys);
  return { ...state, counted: undefined };
}

/** Moves the project's bad news from before a time into its draft. Throws `LostRace` if another sweep does too. */
export async function countBadNews(
  services: Services,
  stored: AlertState,
  before: number,
  hasTime: () => boolean,
): Promise<AlertState> {
  let state = await retireCounted(services, stored);
  let unread: { shard: string; resumeAfter?: TableKey }[] = badNewsShards(state.projectId).map((shard) => ({
    shard,
  }));
  do {
    const pages = await allFinished(
      unread.map(({ shard, resumeAfter }) =>
        readBadNews(services, shard, { before, resumeAfter, limit: ROWS_PER_SHARD }),
      ),
    );
    state = await countRows(services, state, pages.flat());
    unread = unread.flatMap(({ shard }, at) => {
      const last = pages[at]?.[ROWS_PER_SHARD - 1];
      return last ? [{ shard, resumeAfter: badNewsKey(stored.projectId, last) }] : [];
    });
  } while (unread.length > 0 && hasTime() && (state.draft?.heldTags.length ?? 0) < MOST_HELD_TAGS);
  return state;
}
