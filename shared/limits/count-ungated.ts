import { type Gate, roundedUp, type Start, withStarts } from "../model/gate.ts";
import { NO_UNGATED, type Ungated } from "../model/room.ts";
import { sortableTime } from "../model/stored.ts";
import { MAX_WINDOW_MS } from "../rules/throughput.ts";
import { CLOCK_SKEW_MS, SEEN_WITHIN_MS, UNGATED_SETTLED_MS } from "../rules/timings/gates.ts";
import type { Services } from "../runtime/services.ts";
import { readUngatedRows, type UngatedRow } from "../store/ungated-rows.ts";

const ROWS_PER_READ = 2000;

/** An old start is rounded up by at most this share of its age, so that a busy month folds into a few rows. */
const AGE_GRAIN = 1 / 200;

function startOf(row: UngatedRow, now: number): Start {
  const lastUnsentAt = row.unsent > 0 ? Math.min(now, row.until) + SEEN_WITHIN_MS + CLOCK_SKEW_MS : 0;
  const at = Math.max(row.lastStartAt, lastUnsentAt);
  return [roundedUp(at, (now - at) * AGE_GRAIN), row.sent + row.unsent];
}

export interface PolicyState {
  revision: number;
  changedAt: number;
  hasCap: boolean;
}

/** Reads whatever rows there are, and leaves the gate expecting more. */
export const STILL_UNLIMITED: PolicyState = { revision: Infinity, changedAt: Infinity, hasCap: true };

/**
 * Requests count from before a policy existed. After any change to the project's policies, this folds the tag's
 * settled ungated rows into its gate, and returns the others until none of them matters any more.
 */
export async function withUngated(
  services: Services,
  gate: Gate,
  policies: PolicyState,
): Promise<{ gate: Gate; ungated: Ungated }> {
  if (gate.ungated?.checkedRevision === policies.revision) return { gate, ungated: NO_UNGATED };
  const now = services.clock.now();
  const settledBefore = sortableTime(now - UNGATED_SETTLED_MS);
  const earliest = sortableTime(now - MAX_WINDOW_MS);
  let foldedThrough = gate.ungated?.foldedThrough ?? earliest;
  // Rows in flight can lie on either side of the last fold.
  const [from] = [gate.ungated?.openFrom ?? foldedThrough, foldedThrough].sort();
  let after = [from, earliest].sort()[1] ?? earliest;
  let openFrom: string | undefined;
  const settled = new Map<number, number>();
  const isSettled = now >= policies.changedAt + UNGATED_SETTLED_MS;
  const ungated: Ungated = { starts: [], inFlight: 0, until: Infinity, mayEndUnheard: !isSettled };

  for (let hasMore = true; hasMore; ) {
    const rows = await readUngatedRows(services, gate, after, ROWS_PER_READ);
    for (const row of rows) {
      const [at, count] = startOf(row, now);
      if (row.inFlight > 0 && row.until > now) {
        ungated.inFlight += row.inFlight;
        ungated.until = Math.min(ungated.until, row.until);
        openFrom ??= after;
      }
      if (row.position > foldedThrough && row.position >= settledBefore) ungated.starts.push([at, count]);
      else if (row.position > foldedThrough) {
        if (count > 0) settled.set(at, (settled.get(at) ?? 0) + count);
        foldedThrough = row.position;
      }
      after = row.position;
    }
    hasMore = rows.length === ROWS_PER_READ;
  }

  const isDone = isSettled && ungated.starts.length === 0 && !(policies.hasCap && openFrom);
  const read = { foldedThrough, openFrom, checkedRevision: isDone ? policies.revision : undefined };
  return { gate: withStarts({ ...gate, ungated: read }, [...settled]), ungated };
}
