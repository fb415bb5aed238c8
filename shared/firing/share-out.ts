import { isHelperOverdue, openEarmarks, withEarmarks } from "../limits/earmarks.ts";
import { type Backlog, type Gate, withoutExpired } from "../limits/gate.ts";
import { withReceipts } from "../limits/receipts.ts";
import { NO_LIMITS } from "../limits/reserve.ts";
import { mostRoomOf } from "../limits/room.ts";
import type { Config } from "../projects/config.ts";
import { attemptSettings, type Limits, limitsOf } from "../rules/policy-resolution.ts";
import { inChunks, sum } from "../runtime/collections.ts";
import { randomToken } from "../runtime/random.ts";
import { type Handover, writeHandovers } from "../store/handovers.ts";
import type { Waiter } from "../store/lines.ts";
import { LONGEST_LAMBDA_TIMEOUT_SECONDS } from "../topology.ts";
import { wake } from "../wake-ups/wake.ts";
import { advanceLines } from "./advance.ts";
import type { GateKeeper } from "./gate-keeper.ts";
import type { Front } from "./line-reader.ts";
import type { Run } from "./run.ts";
import { takingTurn } from "./turn.ts";

/**
 * With room for more than it can send itself, a drainer hands the oldest waiters to helpers: other executors,
 * which do all that is per trigger. What is left to the drainer is reading and deleting rows.
 */

export const MOST_PER_ROUND = 100;

/** Helpers are sent for this long before there is room, which covers their trip through the queue. */
const SHARE_AHEAD_MS = 1000;
const HELPER_LATE_MS = 3000;

const MOST_PER_HELPER = 100;
const FEWEST_PER_HELPER = 50;
const MOST_SHARED_PER_ROUND = 500;
const MOST_EARMARKED = 2000;

interface Sorting {
  passing: Waiter[];
  refusedBy: Map<Waiter, string>;
}

/**
 * Judges the rows by their other gates. One that finds a gate full only because of waiters who are on their way to
 * it is in neither group: parked there now, it could overtake them.
 */
async function sortOut(run: Run, keeper: GateKeeper, config: Config, front: Front): Promise<Sorting> {
  const otherTagsOf = ({ line }: Waiter): string[] => line.filter((tag) => tag !== keeper.session.tag);
  const onTheirWay = new Map<string, number>();
  const count = (row: Waiter): void => {
    for (const tag of otherTagsOf(row)) onTheirWay.set(tag, (onTheirWay.get(tag) ?? 0) + 1);
  };
  [...keeper.handedOver.values()].flat().forEach(count);

  const readings = await front.survey.read(front.rows.flatMap(otherTagsOf));
  const now = run.services.clock.now();
  const roomAt = new Map(
    readings.map(({ stored, receipts }) => {
      const gate = withoutExpired(withReceipts(stored, receipts), now);
      const limits = limitsOf(config.index, gate.tag) ?? NO_LIMITS;
      const wanted = front.rows.filter(({ line }) => line.includes(gate.tag)).length;
      return [gate.tag, mostRoomOf(gate, limits, wanted + (onTheirWay.get(gate.tag) ?? 0), now)];
    }),
  );

  const sorting: Sorting = { passing: [], refusedBy: new Map() };
  for (const row of front.rows) {
    const full = otherTagsOf(row).filter((tag) => (roomAt.get(tag) ?? 0) <= (onTheirWay.get(tag) ?? 0));
    if (full[0] === undefined) {
      sorting.passing.push(row);
      count(row);
    } else if (!full.some((tag) => onTheirWay.has(tag))) {
      sorting.refusedBy.set(row, full[0]);
    }
  }
  return sorting;
}

/** Earmarks their room first. Returns false if it is another drainer's turn. */
async function handOver(
  run: Run,
  keeper: GateKeeper,
  front: Front,
  rows: Waiter[],
  times: number[],
): Promise<boolean> {
  const { services } = run;
  const { projectId, tag } = keeper.session;
  const size = Math.ceil(rows.length / Math.ceil(rows.length / MOST_PER_HELPER));
  const shares = inChunks(rows, size).map((share, n) => {
    const at = times[n * size + share.length - 1] ?? 0;
    return { id: randomToken(services.random), at, share };
  });
  const isOurTurn = await keeper.session.update((current) => {
    const now = services.clock.now();
    const earmarks = shares.map(({ id, at, share }) => ({
      id,
      count: share.length,
      until: Math.max(at, now) + HELPER_LATE_MS,
    }));
    const gate = takingTurn(run, front, current);
    return { gate: gate ? withEarmarks(gate, earmarks, now) : current, result: gate !== undefined };
  });
  if (!isOurTurn) return false;

  for (const { id, share } of shares) keeper.handedOver.set(id, share);
  const handovers = shares.map(
    ({ id, at, share }): Handover => ({
      projectId,
      id,
      tag,
      at,
      rows: share.map((row) => [row.position, row.turn]),
    }),
  );
  await writeHandovers(services, handovers);
  await wake(
    services,
    shares.map(({ id, at }) => ({ kind: "handover", projectId, id, at })),
  );
  return true;
}

/** Returns whether the line has moved. */
async function shareFront(
  run: Run,
  keeper: GateKeeper,
  config: Config,
  { front, times, fewest }: { front: Front; times: number[]; fewest: number },
): Promise<boolean> {
  const { passing, refusedBy } = await sortOut(run, keeper, config, front);
  const refusedHeads = front.parked.flatMap(({ waiters: [head] }) =>
    head && refusedBy.has(head) ? [head] : [],
  );
  if (passing.length < fewest && refusedHeads.length === 0) return false;
  const heads = await keeper.reader.headsOf([...passing.slice(0, 1), ...refusedHeads]);
  // A helper sends back what fits no Lambda, so it is soon first in line, and is then served the usual way.
  const oldest = heads.find(({ row }) => row === passing[0])?.trigger;
  const timeoutSeconds = oldest ? attemptSettings(config.index, oldest.definition.tags).timeoutSeconds : 0;
  const shared = passing.length < fewest || timeoutSeconds > LONGEST_LAMBDA_TIMEOUT_SECONDS ? [] : passing;
  if (shared.length === 0 && refusedHeads.length === 0) return false;
  if (shared.length > 0 && !(await handOver(run, keeper, front, shared, times))) return false;

  const stale = heads.filter(({ trigger }) => !trigger).map(({ row }) => row);
  await advanceLines(run, keeper, front, { done: new Set([...shared, ...stale]), refusedBy });
  keeper.reader.forget();
  return true;
}

function mayOutgrowDrainer({ windows, maxConcurrent = Infinity }: Limits): boolean {
  return Math.min(maxConcurrent, ...windows.map(({ limit }) => limit)) > MOST_PER_ROUND;
}

/** Until all helpers have reserved, the drainer serves nobody itself: that would be ahead of older waiters. */
export async function shareOut(
  run: Run,
  keeper: GateKeeper,
  config: Config,
  gate: Gate,
  backlog: Backlog,
): Promise<"shared" | "helpers on their way" | undefined> {
  const now = run.services.clock.now();
  const earmarks = openEarmarks(gate, now);
  for (const id of keeper.handedOver.keys()) {
    if (!earmarks.some((earmark) => earmark.id === id)) keeper.handedOver.delete(id);
  }
  const earmarked = sum(earmarks.map(({ count }) => count));
  const otherwise = earmarked > 0 ? "helpers on their way" : undefined;
  const limits = limitsOf(config.index, gate.tag) ?? NO_LIMITS;
  if (!mayOutgrowDrainer(limits) || run.isEnding || isHelperOverdue(gate, now)) return otherwise;

  const wanted = Math.min(earmarked + MOST_SHARED_PER_ROUND, MOST_EARMARKED);
  const room = await keeper.session.roomAt(gate, config, limits, wanted, SHARE_AHEAD_MS);
  const times = room.result.times.slice(earmarked);
  const fewest = earmarked > 0 ? FEWEST_PER_HELPER : MOST_PER_ROUND + 1;
  if (times.length < fewest) return otherwise;
  const front = await keeper.reader.front(backlog, times.length);
  if (front.rows.length < fewest) return otherwise;
  return (await shareFront(run, keeper, config, { front, times, fewest })) ? "shared" : otherwise;
}
