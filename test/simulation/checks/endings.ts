/** Promise 1: an accepted trigger reaches a visible end, and the end has a cause. */
import { MINUTE } from "../../support/world.ts";
import type { Evidence } from "../evidence.ts";

const isSuccess = (status) => status >= 200 && status < 300;

function mayBeCancelled({ operations, triggerById, history }: Evidence, trigger) {
  const withEachKey = (member) =>
    history
      .get(member.id)
      .map(({ definition }) => ({ ...member, customKey: definition.customKey ?? member.customKey }));
  const family = [trigger, triggerById.get(trigger.recurringId)].filter(Boolean).flatMap(withEachKey);
  const takesKeyForOtherKind = ({ definitions = [] }, { customKey, kind }) =>
    definitions.some(
      (other) => other.customKey === customKey && !!other.everySeconds !== (kind === "recurring"),
    );
  const concerns = (operation, member) => {
    if (operation.kind === "cancelMany") return true;
    if (operation.kind === "pauseCron") return operation.triggerId === trigger.recurringId;
    if (operation.kind === "declare") return member.customKey?.startsWith("declared");
    if (operation.kind === "place") return takesKeyForOtherKind(operation, member);
    const isNamed = operation.triggerId === member.id || operation.customKey === member.customKey;
    return isNamed && operation.kind.startsWith("cancel");
  };
  return operations.some(
    (each) => each.outcome !== "refused" && family.some((member) => concerns(each, member)),
  );
}

function* problemsOfEnd(evidence: Evidence, trigger) {
  const { status, outcome, executions, endedAs: definition } = trigger;
  const last = executions.at(-1);
  if (status === "completed" && outcome === "succeeded") {
    const isConfirmed = trigger.sends.some((send) => send.execution === last && isSuccess(send.status));
    if (!isConfirmed) yield "succeeded, but the target never answered that attempt with a 2xx";
  } else if (status === "completed") {
    if (!last?.isDeadLetter) yield "failed, but is no dead letter";
  } else if (status === "cancelled") {
    if (!mayBeCancelled(evidence, trigger)) yield "was cancelled, but nobody asked for that";
  } else if (status === "expired") {
    if (!definition.mayExpire) yield "expired, but has no expiry";
  } else if (status === "skipped") {
    const isOverQuota = trigger.kind === "instance" && evidence.plan.quota !== undefined;
    const { runMissed } = definition.item;
    const isLongPast = trigger.kind === "one-shot" && trigger.updatedAt - trigger.scheduledAt > MINUTE;
    const mayOverlap = trigger.kind === "instance" && definition.item.overlap === "skip";
    if ((runMissed ?? !isLongPast) && !isOverQuota && !mayOverlap && !trigger.missedRuns)
      yield "was skipped, but is not past";
  } else {
    yield `is still ${status}`;
  }
  const numbers = executions.map(({ attemptNumber }) => attemptNumber);
  if (numbers.length !== trigger.attempts || numbers.some((number, index) => number !== index + 1)) {
    yield `has made ${trigger.attempts} attempts, but its executions are [${numbers}]`;
  }
  if (executions.some((execution) => execution.status !== "complete"))
    yield "has an execution that never ended";
}

export function* checkEndings(evidence: Evidence) {
  const erasedKeys = [...evidence.erased.values()].flatMap(({ customKey }) => customKey ?? []);
  for (const { triggerId, status, definition } of evidence.placements) {
    // The repeat of a call whose trigger was erased no longer knows that trigger's id.
    const isErased =
      evidence.erased.has(triggerId) || (status === "cancelled" && erasedKeys.includes(definition.customKey));
    if (!evidence.triggerById.has(triggerId) && !isErased)
      yield `no visible end: ${triggerId} was accepted, but is not listed`;
  }
  for (const trigger of evidence.triggers) {
    for (const problem of problemsOfEnd(evidence, trigger)) yield `no visible end: ${trigger.id} ${problem}`;
  }
}

export function* checkCallbacks({ triggers, callbacks }: Evidence) {
  for (const { id, status, attempts, endedAs: definition } of triggers) {
    if (!definition.item.callbackUrl || (status !== "completed" && status !== "expired")) continue;
    const tellsOfEnd = ({ told: { trigger } }) =>
      trigger.id === id && trigger.status === status && trigger.attempts === attempts;
    if (callbacks.some((callback) => isSuccess(callback.status) && tellsOfEnd(callback))) continue;
    yield `callback lost: ${id} is ${status}, and no callback said so`;
  }
}
