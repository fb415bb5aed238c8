import { LONGEST_CALL_MS } from "../rules/timings/calls.ts";
import { followUpsOf, owing, withTicketSpent } from "./follow-ups.ts";
import { withSlotsFreed } from "./job.ts";
import type { Definition, DeliveryRecord, RecurringRecord, TriggerRecord } from "./trigger.ts";

/**
 * An erased trigger is first replaced by a blank. That makes every write from an older reading of it fail, and tells
 * an executor what else to remove. The blank goes last, when no call that knew the trigger can still be running.
 */

const NO_REQUEST: Definition = { method: "GET", url: "", headers: [], body: "", bodySize: 0, tags: [] };

type Name = Pick<TriggerRecord, "projectId" | "id">;

/** For an id that nothing is stored under. */
export function blankFor({ projectId, id }: Name, now: number): DeliveryRecord {
  return {
    projectId,
    id,
    kind: "one-shot",
    status: "cancelled",
    createdAt: now,
    updatedAt: now,
    scheduledAt: now,
    definition: NO_REQUEST,
    revision: 1,
    turn: 0,
    isErased: true,
    followUps: [{ kind: "erasure", at: now + LONGEST_CALL_MS }],
  };
}

/** Keeps only what leads to the trigger's other items. Fields are listed, so that a new one is erased by default. */
export function blanked(trigger: TriggerRecord, now: number): TriggerRecord {
  const { version, createdBy, definedBy, customKey, tagRows } = trigger;
  const { body } = trigger.definition;
  const definition = { ...NO_REQUEST, body: typeof body === "string" ? "" : body };
  const blank = { ...blankFor(trigger, now), version, createdBy, definedBy, customKey, tagRows, definition };
  if (trigger.kind !== "recurring") {
    const { kind, turn, run } = trigger;
    const tickets = followUpsOf(withTicketSpent(trigger), "ticket");
    const slots = followUpsOf(withSlotsFreed(trigger), "slots");
    return { ...blank, kind, turn, run, ...owing(blank, ...tickets, ...slots) };
  }
  const { pending, recentRuns } = trigger;
  return {
    ...blank,
    kind: "recurring",
    status: "cancelled",
    cancelledAt: now,
    schedule: "",
    expiresAt: undefined,
    pending,
    recentRuns,
    ...owing(blank, { kind: "erase-runs" }),
  };
}

/** Then it is the cleanup's, and stands in no other trigger's way. */
export function awaitsOnlyErasure({ followUps }: TriggerRecord): boolean {
  return followUps?.every(({ kind }) => kind === "erasure") ?? false;
}

/** Undefined if it does not name the instance. An active trigger's pending one is for `syncInstance` to replace. */
export function withoutInstance(
  trigger: RecurringRecord,
  id: string,
  unusedId: string,
): RecurringRecord | undefined {
  const { pending, recentRuns, status } = trigger;
  const isPending = pending.id === id && status !== "active";
  if (trigger.isErased || !(isPending || recentRuns?.includes(id))) return undefined;
  return {
    ...trigger,
    pending: isPending ? { ...pending, id: unusedId } : pending,
    recentRuns: recentRuns?.filter((other) => other !== id),
  };
}
