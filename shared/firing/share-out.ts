import { isHelperOverdue, openEarmarks, withEarmarks } from "../limits/earmarks.ts";
import type { Gate } from "../limits/gate.ts";
import { NO_LIMITS } from "../limits/reserve.ts";
import type { Config } from "../projects/config.ts";
import { attemptSettings, type Limits, limitsOf } from "../rules/policy-resolution.ts";
import { inChunks, sum } from "../runtime/collections.ts";
import { randomToken } from "../runtime/random.ts";
import { type Handover, writeHandovers } from "../store/handovers.ts";
import type { Waiter } from "../store/lines.ts";
import { LONGEST_LAMBDA_TIMEOUT_SECONDS } from "../topology.ts";
import { TRIGGERS_PER_MESSAGE } from "../wake-ups/message.ts";
import { wake } from "../wake-ups/wake.ts";
import { advanceLines } from "./advance.ts";
import type { GateKeeper } from "./gate-keeper.ts";
import type { Front } from "./line-reader.ts";
import type { Run } from "./run.ts";
import { sortOut } from "./sort-out.ts";
import { takingTurn } from "./turn.ts";

/**
 * With room for more than it can send itself, a drainer hands the oldest waiters to helpers: other executors,
 * which do all that is per trigger. What is left to the drainer is reading and deleting rows.
 */

export const MOST_PER_ROUND = 100;

/** Helpers are sent for this long before there is room, which covers their trip through the queue. */
const SHARE_AHEAD_MS = 1000;
const HELPER_LATE_MS = 3000;

const MOST_SHARED_PER_ROUND = 1000;
const MOST_EARMARKED = 3000;
const FEWEST_PER_HELPER = 30;

/** A share waits until there is room for all of it, so large ones waste room. Small ones crowd the gate. */
const SHARES_PER_LIMIT = 6;

interface Sharing {
  front: Front;
  /** When each of its rows can have room. */
  times: number[];
  /** Fewer waiters are not worth a helper. */
  fewest: number;
  mostPerHelper: number;
}

/** Earmarks their room first. Returns false if it is another drainer's turn. */
async function handOver(run: Run, keeper: GateKeeper, sharing: Sharing, rows: Waiter[]): Promise<boolean> {
  const { services } = run;
  const { projectId, tag } = keeper.session;
  const size = Math.ceil(rows.length / Math.ceil(rows.length / sharing.mostPerHelper));
  const shares = inChunks(rows, size).map((share, n) => {
    const at = sharing.times[n * size + share.length - 1] ?? 0;
    return { id: randomToken(services.random), at, share };
  });
  const isOurTurn = await keeper.session.update((current) => {
    const now = services.clock.now();
    const earmarks = shares.map(({ id, at, share }) => ({
      id,
      count: share.length,
      until: Math.max(at, now) + HELPER_LATE_MS,
    }));
    const gate = takingTurn(run, sharing.front, current);
    return { gate: gate ? withEarmarks(gate, earmarks, now) : current, result: gate !== undefined };
  });
  if (!isOurTurn) return false;

  const handovers = shares.map(({ id, at, share }): Handover => {
    keeper.handedOver.set(id, share);
    return { projectId, id, tag, at, rows: share.map(({ position, turn }) => [position, turn]) };
  });
  await writeHandovers(services, handovers);
  await wake(
    services,
    shares.map(({ id, at }) => ({ kind: "handover", projectId, id, at })),
  );
  return true;
}

/** Returns whether the line has moved. */
async function shareFront(run: Run, keeper: GateKeeper, config: Config, sharing: Sharing): Promise<boolean> {
  const { front, fewest } = sharing;
  const { passing, refusedBy } = await sortOut(run, keeper, config, front);
  const refused = front.parked.flatMap(({ waiters: [head] }) => (head && refusedBy.has(head) ? [head] : []));
  if (passing.length < fewest && refused.length === 0) return false;
  const heads = await keeper.reader.headsOf([...passing.slice(0, 1), ...refused]);
  // A helper sends back what fits no Lambda, so it is soon first in line, and is then served the usual way.
  const oldest = heads.find(({ row }) => row === passing[0])?.trigger;
  const timeoutSeconds = oldest ? attemptSettings(config.index, oldest.definition.tags).timeoutSeconds : 0;
  const shared = passing.length < fewest || timeoutSeconds > LONGEST_LAMBDA_TIMEOUT_SECONDS ? [] : passing;
  if (shared.length === 0 && refused.length === 0) return false;
  if (shared.length > 0 && !(await handOver(run, keeper, sharing, shared))) return false;

  const stale = heads.filter(({ trigger }) => !trigger).map(({ row }) => row);
  await advanceLines(run, keeper, front, { done: new Set([...shared, ...stale]), refusedBy });
  keeper.reader.forget();
  return true;
}

function mostPerHelperUnder({ windows, maxConcurrent = Infinity }: Limits): number {
  const lowest = Math.min(maxConcurrent, ...windows.map(({ limit }) => limit));
  return Math.max(FEWEST_PER_HELPER, Math.min(Math.ceil(lowest / SHARES_PER_LIMIT), TRIGGERS_PER_MESSAGE));
}

/** Until all helpers have reserved, the drainer serves nobody itself: that would be ahead of older waiters. */
export async function shareOut(
  run: Run,
  keeper: GateKeeper,
  config: Config,
  gate: Gate,
): Promise<"shared" | "helpers on their way" | undefined> {
  const now = run.services.clock.now();
  const earmarks = openEarmarks(gate, now);
  for (const id of keeper.handedOver.keys()) {
    if (!earmarks.some((earmark) => earmark.id === id)) keeper.handedOver.delete(id);
  }
  const earmarked = sum(earmarks.map(({ count }) => count));
  const otherwise = earmarked > 0 ? "helpers on their way" : undefined;
  if (!gate.backlog || !keeper.hasFilledRound || run.isEnding || isHelperOverdue(gate, now)) return otherwise;

  const limits = limitsOf(config.index, gate.tag) ?? NO_LIMITS;
  const wanted = Math.min(earmarked + MOST_SHARED_PER_ROUND, MOST_EARMARKED);
  const room = await keeper.session.roomAt(gate, config, limits, wanted, SHARE_AHEAD_MS);
  const times = room.result.times.slice(earmarked);
  const mostPerHelper = mostPerHelperUnder(limits);
  const fewest = earmarked > 0 ? Math.max(FEWEST_PER_HELPER, mostPerHelper / 2) : MOST_PER_ROUND + 1;
  if (times.length < fewest) return otherwise;
  const front = await keeper.reader.front(gate.backlog, times.length);
  if (front.rows.length < fewest) return otherwise;
  return (await shareFront(run, keeper, config, { front, times, fewest, mostPerHelper }))
    ? "shared"
    : otherwise;
}
