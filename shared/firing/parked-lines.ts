import { GATES_AT_ONCE } from "../limits/reserve.ts";
import type { Survey } from "../limits/survey.ts";
import { groupBy } from "../runtime/collections.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { isBehind, isMarker, type LineRow, type Marker, readLine, type Waiter } from "../store/lines.ts";

/** Lines are read in growing waves, because the first few often fill a round. */
const LINES_IN_FIRST_WAVE = 12;
const WAVE_GROWTH = 4;

/** The later the wave, the fewer of each line's waiters can be among the oldest. */
const ROWS_PER_WAVE = 2400;

/** A line of several tags that is parked at a gate, with its first waiters. */
export interface ParkedLine {
  markers: Marker[];
  waiters: Waiter[];
  /** If not, the waiters are only those that the markers name. */
  isRead: boolean;
  /** The last of them, if more may follow. It must not be served, since the line is parked again at one of these. */
  cutAt?: Waiter;
}

export interface Look {
  services: Services;
  projectId: string;
  tag: string;
  survey: Survey;
  /** The start of the gate's own line. */
  rows: LineRow[];
  wanted: number;
}

function waitersNamedBy(markers: Marker[]): Waiter[] {
  return markers.flatMap(({ only, parked }) => (only ? [{ ...only, line: parked }] : []));
}

/** Looks into as few of the lines parked at a gate as it takes to know its oldest waiters. */
export async function lookIntoLines(look: Look): Promise<ParkedLine[]> {
  const { services, projectId, tag, survey, rows, wanted } = look;
  const first = new Set(rows.slice(0, wanted));
  const lines = [...groupBy(rows.filter(isMarker), ({ parked }) => parked.join()).values()].filter(
    ([marker]) => first.has(marker),
  );
  const otherTagsOf = ([{ parked }]: [Marker, ...Marker[]]): string[] =>
    parked.filter((other) => other !== tag);
  const named = lines.filter((markers) => markers.every(({ only }) => only));
  await survey.read(named.flatMap(otherTagsOf));
  // Older waiters of the same line may be parked at any of its gates that has a backlog.
  const known = new Set(
    named.filter((markers) =>
      otherTagsOf(markers).every((other) => !survey.readingOf(other)?.stored.backlog),
    ),
  );

  const parked: ParkedLine[] = [...known].map((all) => {
    const markers = all.filter((marker) => first.has(marker));
    return { markers, waiters: waitersNamedBy(markers), isRead: false };
  });
  const own = rows.filter((row) => !isMarker(row));
  const countAheadOf = (marker: Marker): number =>
    [...own, ...parked.flatMap(({ waiters }) => waiters)].filter((row) => !isBehind(row, marker)).length;
  const unread = lines.filter((markers) => !known.has(markers));
  for (
    let size = LINES_IN_FIRST_WAVE;
    unread[0] && countAheadOf(unread[0][0]) < wanted;
    size *= WAVE_GROWTH
  ) {
    const limit = 1 + Math.min(wanted, Math.ceil(ROWS_PER_WAVE / Math.min(size, unread.length)));
    const wave = await mapConcurrently(unread.splice(0, size), GATES_AT_ONCE, async (markers) => {
      const waiters = (await readLine(services, projectId, markers[0].parked, limit)) as Waiter[];
      return { markers, waiters, isRead: true, cutAt: waiters[limit - 1] };
    });
    parked.push(...wave);
  }
  return parked;
}
