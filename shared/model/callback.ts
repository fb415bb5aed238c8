import { MINUTE_MS } from "../rules/durations.ts";
import { owing } from "./follow-ups.ts";
import type { DeliveryRecord } from "./trigger.ts";

/** A callback is a hidden trigger. Its id follows from what it reports on, so there is only ever one. */
export function callbackIdOf(triggerId: string, turn: number): string {
  return `${triggerId}.${turn}`;
}

/** Of the second callback that reports on the same turn. It is made after the first, and removed before it. */
export function secondCallbackIdOf(firstId: string): string {
  return `${firstId}.2`;
}

/** One with no retries of its own. */
export function isPlainCallback({ kind, definition }: DeliveryRecord): boolean {
  return kind === "callback" && definition.retryMaxAttempts === undefined;
}

/** For an alert that is its project's id, and for any other trigger its own. */
export function reportedIdOf({ id }: { id: string }): string {
  return id.replace(/\..*/, "");
}

const TOLD = {
  end: ["success", "failure"],
  failure: ["failure"],
  attempt: ["success", "failure", "other attempt"],
};

/** The trigger owes a callback for its current turn, if it has asked to be told of this. */
export function withCallbackOwed(
  trigger: DeliveryRecord,
  event: "success" | "failure" | "other attempt",
): DeliveryRecord {
  const { turn, definition } = trigger;
  if (!definition.callbackUrl || !TOLD[definition.callbackOn ?? "end"].includes(event)) return trigger;
  return { ...trigger, ...owing(trigger, { kind: "callback", turn }), callbackTurn: turn };
}

/** A callback that ends tells its trigger at once. This is for one whose executor died in between. */
export const LOOK_AT_CALLBACKS_MS = MINUTE_MS;

/** In a queue of QStash's, the next message waits for the callbacks of this one. `end` would spend the ticket. */
export function withTurnKeptForCallbacks(
  trigger: DeliveryRecord,
  end: (trigger: DeliveryRecord) => DeliveryRecord,
): DeliveryRecord {
  const { ticket, callbackTurn, definition } = trigger;
  if (!ticket || callbackTurn === undefined || !definition.qstash) return end(trigger);
  const ended = end({ ...trigger, ticket: undefined });
  return {
    ...ended,
    ticket,
    ...owing(ended, { kind: "await-callbacks", at: ended.updatedAt + LOOK_AT_CALLBACKS_MS }),
  };
}
