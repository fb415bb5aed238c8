/** Promises 4 and 5, which can be told apart from a fault's delays and repeats only in a run with no fault. */

import { AHEAD_MS, CLOCK_SKEW_MS } from "../../../shared/rules/timings/gates.ts";
import { sum } from "../../../shared/runtime/collections.ts";
import { SECOND } from "../../support/world.ts";
import { SETTINGS_TAGS } from "../definitions.ts";
import type { Evidence } from "../evidence.ts";
import type { Plan } from "../plan.ts";
import { limitsIn } from "../policies.ts";
import { flowOpeningsOf } from "./flow-openings.ts";
import { keptRoomOpenings } from "./kept-room-openings.ts";

/** The promise assumes clocks within 10 ms of each other. */
const excessSkewMs = (skewMs: number) => Math.max(0, 2 * skewMs - CLOCK_SKEW_MS);

/** Joining a line and leaving it again can take 20 round trips in a row, which a slow table adds to the promise. */
export const mostLatenessMs = ({ latencyMs, skewMs }: Plan) =>
  500 + (latencyMs > 20 ? 20 * latencyMs : 0) + excessSkewMs(skewMs);

const POLICY_BINDS_MS = SECOND;
const MOST_CALLS_PER_PIECE_OF_WORK = 40;
/** Each ordered tag has a list of tickets to read and to clear, and a gate to tell. */
const MOST_CALLS_PER_FURTHER_ORDER = 10;

/** When one of the tag's limits can have gained room. */
function openingsOf({ sends, eras }: Evidence, tag: string, except) {
  const lengthsMs = eras.flatMap((era) => limitsIn(era, tag)?.windows.map(({ lengthMs }) => lengthMs) ?? []);
  const others = sends.filter((send) => send !== except && send.definition.tags.includes(tag));
  const limitedEras = eras.filter((era) => limitsIn(era, tag));
  if (limitedEras.length === 0) return [];
  return [
    // A start counts from the target's answer or 100 ms after it was flushed, and an old one is rounded up.
    ...others.flatMap(({ at, endedAt }) => [
      at,
      endedAt,
      ...lengthsMs.flatMap((lengthMs) => [at + lengthMs, at + lengthMs + 150]),
    ]),
    // Those behind a heavy one get their room in the same round as it, and need not wait for its moment.
    ...others.filter(({ definition }) => definition.weights?.[tag] > 1).map(({ at }) => at - AHEAD_MS),
    ...limitedEras.flatMap(({ until }) => [until - 100, until + POLICY_BINDS_MS / 2]),
  ];
}

export function dueAtOf(
  { operations, triggerById, movesOf }: Evidence,
  { definition, execution, triggerId, writtenAt },
) {
  const asking = operations.filter(({ definitions }) => definitions?.includes(definition));
  // A `/declare` that runs out of quota is not accepted, yet keeps what it has stored.
  const askedAt = asking.find(({ outcome }) => outcome === "accepted")?.endedAt ?? asking.at(-1).startedAt;
  const movedAt = movesOf(triggerId, writtenAt).map(({ endedAt }) => endedAt);
  return Math.max(execution.scheduledAt, askedAt, ...movedAt, triggerById.get(triggerId).createdAt);
}

/** A request leaves when it is due, or else when one of its own limits has just gained room. */
export function* checkPunctuality(evidence: Evidence) {
  const { plan, sends, time } = evidence;
  const allowedMs = mostLatenessMs(plan);
  const earlyMs = 20 + excessSkewMs(plan.skewMs);
  const keptRoom = new Map(plan.tags.map((tag) => [tag, [...keptRoomOpenings(evidence, tag)]]));
  for (const send of sends) {
    const { definition, execution, writtenAt, triggerId } = send;
    if (!execution || definition.tags.includes(SETTINGS_TAGS.long)) continue;
    const dueAt = dueAtOf(evidence, send);
    const moments = [
      dueAt,
      // A `/declare` that undoes an edit can take away the tag that it was waiting for.
      ...evidence.operations
        .filter(
          ({ definitions, reply }) =>
            definitions?.includes(definition) && reply.body?.updated?.includes(definition.customKey),
        )
        .map(({ startedAt }) => startedAt),
      ...definition.tags.flatMap((tag) => openingsOf(evidence, tag, send)),
      ...definition.tags.flatMap((tag) => keptRoom.get(tag) ?? []),
      ...flowOpeningsOf(evidence, send),
      ...evidence.parts.flatMap(({ openings }) => [...(openings?.(evidence, send) ?? [])]),
    ];
    if (moments.some((at) => writtenAt >= at - earlyMs && writtenAt <= at + allowedMs) || writtenAt < dueAt)
      continue;
    yield `held back: ${triggerId} (${definition.tags}), due at ${time(dueAt)}, left at ${time(writtenAt)}`;
  }
}

export function* checkCost({ world, operations, triggers, othersCount, eras }: Evidence) {
  const changedByFilter = sum(operations.map(({ reply }) => reply.body?.count ?? 0));
  const pieces =
    operations.length + changedByFilter + triggers.length + othersCount + world.target.arrivals.length;
  const { calls } = world.usage((call) => call.function === "executor");
  const isOrdered = (tag) => eras.some((era) => limitsIn(era, tag)?.ordered);
  const furtherOrders = triggers.flatMap(({ definition }) =>
    definition.tags.filter(isOrdered).slice(1),
  ).length;
  if (calls > pieces * MOST_CALLS_PER_PIECE_OF_WORK + furtherOrders * MOST_CALLS_PER_FURTHER_ORDER) {
    yield `waiting is not free: ${calls} calls for ${pieces} triggers, changes, sends and API calls`;
  }
}

/** A call that has stored some items cannot be refused any more, so it gets 503 if a race makes another need quota. */
const isQuotaRace = ({ plan }: Evidence, text = "") =>
  plan.quota !== undefined && text.includes("quota has no room");

/** Triggers are overdue while the long lane's task starts, and waking them again is what repairs a task that never does. */
function waitsForLongLane({ world, plan, history }: Evidence, { at, overdue }) {
  const isStarting = world.calls.some(({ operation, at: askedAt }) => {
    if (operation !== "RunTask" || askedAt > at) return false;
    const task = world.invocations.find((each) => each.function === "long-lane" && each.startedAt >= askedAt);
    return at <= (task?.startedAt ?? Infinity) + plan.indexLagMs + SECOND;
  });
  const isLong = ({ definition }) => definition?.tags.includes(SETTINGS_TAGS.long);
  return isStarting && overdue <= [...history.values()].filter((versions) => versions.some(isLong)).length;
}

export function* checkSmoothness(evidence: Evidence) {
  const { plan, world, operations } = evidence;
  for (const { kind, reply } of operations)
    if (reply.status >= 500 && !isQuotaRace(evidence, reply.text))
      yield `failed with no fault: ${kind}: ${reply.text}`;
  for (const entry of world.logs) {
    const { level, message, error } = entry;
    if (level === "info" || isQuotaRace(evidence, error)) continue;
    // An index that lags by long enough makes a finished trigger look overdue.
    if (message.startsWith("Overdue") && (plan.indexLagMs > 10 * SECOND || waitsForLongLane(evidence, entry)))
      continue;
    yield `failed with no fault: the log says "${message}" ${error ?? ""}`;
  }
}
