import type { Ticket } from "./ticket.ts";

/** An ending that the next alert tells of. */
export interface BadEnding {
  kind: "deadLetters" | "expired" | "missedRuns" | "skipped" | "failedCallbacks";
  at: number;
  count: number;
  /** Tells it from all others, so that it is counted once. */
  stamp: string;
}

/**
 * Work that a change of state calls for on other items. The write that stores the state stores its follow-ups, and
 * the trigger stays in the `due` index until they are done. Each is safe to repeat, and due at once unless it has `at`.
 */
export type FollowUp = { at?: number } & (
  | /** The ticket is no longer valid, but its rows and gates have yet to hear of it. */
  { kind: "ticket"; ticket: Ticket }
  /** A job has ended, and still counts at the gates of these tags. */
  | { kind: "slots"; slotId: string; tags: string[] }
  /** `turn` is the one that it reports on. */
  | { kind: "callback"; turn: number }
  /** It has ended, and keeps its ticket until its callbacks have too. */
  | { kind: "await-callbacks" }
  | { kind: "bad-news"; ending: BadEnding }
  /** A recurring trigger was cancelled or paused, and its newest instances may not know yet. */
  | { kind: "instance" }
  /** These go through all of a recurring trigger's instances, a page at a time. */
  | { kind: "cancel-runs" | "erase-runs"; after?: string }
  /** Removes all that is left of an erased trigger, and so comes after every other. */
  | { kind: "erasure" }
);

export type FollowUpOf<Kind extends FollowUp["kind"]> = FollowUp & { kind: Kind };

export interface Owing {
  /** Never empty. */
  followUps?: FollowUp[];
}

export function followUpsOf<Kind extends FollowUp["kind"]>(trigger: Owing, kind: Kind): FollowUpOf<Kind>[] {
  return (trigger.followUps ?? []).filter((followUp): followUp is FollowUpOf<Kind> => followUp.kind === kind);
}

export function owes(trigger: Owing, kind: FollowUp["kind"]): boolean {
  return followUpsOf(trigger, kind).length > 0;
}

export function owing({ followUps = [] }: Owing, ...added: FollowUp[]): Owing {
  return { followUps: followUps.length + added.length > 0 ? [...followUps, ...added] : undefined };
}

export function without({ followUps = [] }: Owing, done: FollowUp[]): Owing {
  return owing({}, ...followUps.filter((followUp) => !done.includes(followUp)));
}

export function withTicketSpent(trigger: Owing & { ticket?: Ticket }): Owing & { ticket?: undefined } {
  const { ticket } = trigger;
  return ticket ? { ticket: undefined, ...owing(trigger, { kind: "ticket", ticket }) } : owing(trigger);
}

export function spentTicketsOf(trigger: Owing): Ticket[] {
  return followUpsOf(trigger, "ticket").map(({ ticket }) => ticket);
}

/** Infinity if it has none. */
export function followUpsDueAt({ followUps = [], updatedAt }: Owing & { updatedAt: number }): number {
  return Math.min(...followUps.map(({ at = updatedAt }) => at));
}
