import { lookAfterLeaving } from "../limits/request-look.ts";
import { limitsAt } from "../limits/tag-limits.ts";
import { type Backlog, drainedByOtherUntil, isAsSeen } from "../model/backlog.ts";
import { type Demand, demandAt, ONE_REQUEST } from "../model/demand.ts";
import { type Front, passesOf } from "../model/front.ts";
import type { Gate } from "../model/gate.ts";
import { holdUnder } from "../model/hold.ts";
import { tagsIn } from "../model/trigger.ts";
import type { Config } from "../projects/config.ts";
import type { Limits } from "../rules/policy-resolution.ts";
import { BETWEEN_LOOKS_MS } from "../rules/timings/gates.ts";
import { mostWritesAtOnce } from "../store/pacing.ts";
import type { Executor } from "./executor.ts";
import type { GateKeeper } from "./gate-keeper.ts";
import type { GateKeepers } from "./gate-keepers.ts";
import { closeBacklog, leaveGate } from "./leave-gate.ts";
import { serveRound } from "./serve-round.ts";

const MOST_PER_ROUND = 100;
/** The line is read just after a hold has begun, since other gates may be keeping room for it. */
const NEW_HOLD_MS = 1000;
const CLEARING_GROWTH = 25;
const PASSING_ON_GROWTH = 3;

/** Policies that were read since the backlog was opened, and since a look was last requested. */
async function configFor(executor: Executor, keeper: GateKeeper, backlog: Backlog): Promise<Config> {
  const configs = executor.configOf(keeper.session.projectId);
  if (isAsSeen(backlog, keeper.seen)) return configs.recent([keeper.session.tag]);
  const config = await configs.fresh([keeper.session.tag]);
  keeper.seen = backlog;
  return config;
}

function isStopped(gate: Gate, limits: Limits): boolean {
  return (
    Boolean(limits.pausedUntil ?? holdUnder(gate, limits)) || limits.windows.some(({ limit }) => limit === 0)
  );
}

/** The gates that passed lines to this one must not keep room for them while it is stopped. */
async function freeKeptRoom({ services }: Executor, projectId: string, { parked }: Front): Promise<void> {
  for (const line of parked.filter((each) => passesOf(each) > 1))
    if (line.waiters[0]) await lookAfterLeaving(services, projectId, line.waiters[0], false);
}

/**
 * Tells the gate this executor's news. Then, if the gate has a backlog, it serves a round, closes the backlog
 * or leaves the gate until there is room. Returns when to look again.
 */
export async function lookAtGate(keepers: GateKeepers, keeper: GateKeeper): Promise<number> {
  const { executor } = keepers;
  const { clock } = executor.services;
  const { session, reader } = keeper;
  const peeked = await session.peek();
  const gate = peeked.backlog ? peeked : await session.change();
  if (!gate.backlog) return Infinity;
  const known = await configFor(executor, keeper, gate.backlog);
  if (drainedByOtherUntil(gate.backlog, executor.id, clock.now()))
    return leaveGate(executor, keeper, { config: known });

  // An overloaded table takes claims slowly, and more reservations would only go stale.
  const most = Math.min(MOST_PER_ROUND, mostWritesAtOnce(executor.services));
  const limits = limitsAt(known, session.tag);
  const roomFor = async (demands: Demand[]): Promise<number> =>
    (await session.findRoom(gate, known, limits, demands)).times.length;
  const mostRoom = await roomFor(Array(most).fill(ONE_REQUEST));
  const hasNewHold = gate.hold !== undefined && gate.hold.since > clock.now() - NEW_HOLD_MS;
  if (mostRoom === 0 && !gate.backlog.isLookRequested && !hasNewHold)
    return leaveGate(executor, keeper, { config: known });

  // Stale rows, and waiters that belong in another line or at another gate, take no room. Where there are some, more may follow.
  const least = Math.max(1, Math.min(most, keeper.leastToRead));
  const wanted = Math.max(least, mostRoom);
  const front = await (limits.fairBy
    ? reader.fairFront(gate.backlog, wanted)
    : reader.front(gate.backlog, wanted));
  if (front.waiters.length === 0 && front.parked.length === 0) {
    reader.forget();
    return closeBacklog(executor, keeper, front.seen);
  }

  if (mostRoom === 0 && isStopped(gate, limits)) await freeKeptRoom(executor, session.projectId, front);

  const demands = front.waiters.slice(0, mostRoom).map((row) => demandAt(session.tag, row));
  const room = demands.every((demand) => demand === ONE_REQUEST) ? mostRoom : await roomFor(demands);
  const waiters = room < demands.length ? front.waiters.slice(0, Math.max(least, room)) : front.waiters;
  const triggers = await reader.triggersOf(waiters);
  const tags = [session.tag, ...tagsIn(triggers)];
  const lastChangeAt = Math.max(0, ...triggers.map((trigger) => trigger?.updatedAt ?? 0));
  const config = await executor.configOf(session.projectId).recent(tags, lastChangeAt);
  const isAll = front.isAll && waiters === front.waiters;
  const round = { config, front: { ...front, waiters, isAll }, triggers, room };
  const { hasMoved, cleared, passedOn, lane } = await serveRound(keepers, keeper, round);
  keeper.leastToRead = cleared * CLEARING_GROWTH + passedOn * PASSING_ON_GROWTH;
  if (hasMoved) return clock.now();
  const lookAt = await leaveGate(executor, keeper, { config, lane, first: demands[0] });
  return Math.max(lookAt, clock.now() + BETWEEN_LOOKS_MS);
}
