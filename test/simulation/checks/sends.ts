/** Promise 2: nothing is sent early, after a cancel, or twice for one attempt. */

import { groupBy } from "../../../shared/runtime/collections.ts";
import { claimedFor, type Evidence } from "../evidence.ts";
import { isFair } from "../plan.ts";

export function* checkSends({ sends, triggerById, erased, operations, history, movesOf, time }: Evidence) {
  const mayBeReplayed = ({ triggerId, writtenAt }, byFilterToo = true) =>
    operations.some(
      (operation) =>
        operation.outcome !== "refused" &&
        operation.startedAt <= writtenAt &&
        ((byFilterToo && operation.kind === "replayMany") ||
          (operation.kind === "replay" && operation.triggerId === triggerId)),
    );

  for (const send of sends) {
    const { triggerId, execution, definition, senderTime } = send;
    const it = `${triggerId} (${send.path}) at ${time(send.writtenAt)}`;
    const isMoved = movesOf(triggerId, send.writtenAt).length > 0;
    if (send.text !== definition.body) yield `wrong body: ${it}`;
    if (erased.has(triggerId)) {
      if (
        senderTime < definition.earliestAt &&
        erased.get(triggerId).execution?.attemptNumber === 1 &&
        !isMoved &&
        !mayBeReplayed(send)
      )
        yield `sent early: ${it}`;
      continue;
    }
    if (!execution) {
      yield `sent with no record: ${it}`;
      continue;
    }
    const trigger = triggerById.get(triggerId);
    const askedFor =
      execution.triggeredBy === "schedule" && !isMoved ? (definition.earliestAt ?? trigger.runAt) : 0;
    const dueAt = Math.max(askedFor, execution.scheduledAt);
    if (senderTime < dueAt) yield `sent early: ${it}, due at ${time(dueAt)}`;
    const previous = trigger.executions[execution.attemptNumber - 2];
    // A replay by filter leaves out successes.
    if (previous?.responseStatus === 200 && !mayBeReplayed(send, false))
      yield `sent twice: ${it}, after a success`;
    if (mayBeReplayed(send)) continue;
    if (execution.triggeredBy === "replay") yield `replayed unasked: ${it}`;
    const stored = history.get(triggerId).find(({ record }) => record.execution?.id === execution.id)?.record;
    const expiresAt = definition.everySeconds || isMoved ? stored?.expiresAt : definition.expiresAt;
    // One that expires at its own time still has that second.
    const graceMs = expiresAt === stored?.scheduledAt ? 999 : 0;
    if (senderTime > (expiresAt ?? Infinity) + graceMs) yield `sent after its expiry: ${it}`;
  }

  for (const [execution, ofAttempt] of groupBy(sends, (send) => send.execution)) {
    if (!execution || ofAttempt.length === 1) continue;
    const times = ofAttempt.map((send) => time(send.writtenAt)).join(" and ");
    yield `sent twice: attempt ${execution.attemptNumber} of ${execution.triggerId}, at ${times}`;
  }
}

/** The trigger that a cancel by key must have found, if only one call can have decided that. */
function ownerOfKey({ operations, placements }: Evidence, cancel) {
  const hasKey = (definition) => definition.customKey === cancel.customKey;
  const last = placements.findLast(
    ({ definition, operation }) => hasKey(definition) && operation.endedAt < cancel.startedAt,
  );
  const rivals = operations.filter(
    (other) =>
      other.definitions?.some(hasKey) &&
      other.startedAt <= cancel.endedAt &&
      other.endedAt >= last?.operation.startedAt,
  );
  const isKeyEdited = operations.some(({ json }) => json?.customKey !== undefined);
  return rivals.length === 1 && !isKeyEdited ? last.triggerId : undefined;
}

/** An attempt that was claimed before the reply may leave after it, but only if a fault held it up. */
function* checkRunsAfter({ plan, operations, triggers, time, spreadMs }: Evidence, cancel, cronId: string) {
  const mayBeReplayed = (id: string) =>
    operations.some(
      ({ kind, triggerId, outcome, endedAt }) =>
        outcome !== "refused" &&
        endedAt >= cancel.startedAt &&
        (kind === "replayMany" || (kind === "replay" && triggerId === id)),
    );
  for (const { id, sends, executions } of triggers.filter(({ recurringId }) => recurringId === cronId)) {
    const replay = mayBeReplayed(id)
      ? executions.find(({ triggeredBy }) => triggeredBy === "replay")
      : undefined;
    for (const { execution, writtenAt } of sends) {
      if (!execution || writtenAt <= cancel.endedAt || execution.attemptNumber >= replay?.attemptNumber)
        continue;
      if (isFair(plan) || claimedFor(execution) > cancel.endedAt + spreadMs)
        yield `sent after a cancel: ${cronId}, cancelled at ${time(cancel.endedAt)}, left at ${time(writtenAt)} as ${id}`;
    }
  }
}

export function* checkCancels(evidence: Evidence) {
  const { operations, triggerById, time, spreadMs } = evidence;
  for (const cancel of operations) {
    if (cancel.outcome !== "accepted" || !["cancel", "cancelRunning"].includes(cancel.kind)) continue;
    const trigger = triggerById.get(cancel.triggerId ?? ownerOfKey(evidence, cancel));
    if (!trigger) continue;
    const it = `${trigger.id}, cancelled at ${time(cancel.endedAt)},`;
    const seen = cancel.reply.body?.trigger;
    if (seen && seen.status !== "cancelled") yield `cancel undone: ${it} showed as ${seen.status}`;
    // An attempt that had failed would show its error. One that had succeeded can only have been replayed.
    const running = seen?.lastError === null ? trigger.executions[seen.attempts - 1] : undefined;
    if (running?.isDeadLetter) yield `cancel undone: ${it} became a dead letter`;
    // It then ends as completed, and can be replayed.
    const next = trigger.executions[seen?.attempts];
    const isReplayedSince = next?.triggeredBy === "replay" && next.scheduledAt >= cancel.startedAt - spreadMs;
    if (running?.responseStatus === 200 && (!next || isReplayedSince)) continue;
    if (trigger.status !== "cancelled") yield `cancel undone: ${it} is ${trigger.status}`;
    for (const send of trigger.sends) {
      if (send.writtenAt > cancel.endedAt && (!running || send.execution !== running))
        yield `sent after a cancel: ${it} arrived at ${time(send.at)}`;
    }
    yield* checkRunsAfter(evidence, cancel, trigger.id);
  }
}
