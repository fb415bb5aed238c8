/** When a recurring trigger runs. */
export interface Schedule {
  /** The first run strictly after a time, or undefined if there is none. */
  nextAfter(after: number): number | undefined;
  /** Why a new trigger may not have it, although a stored one may keep it. */
  fault?(): string | undefined;
}

/** What a schedule's text leaves to its trigger. */
export interface ScheduleContext {
  timezone?: string;
}

/** One way to write a schedule, as `NAME(expression)`. Both functions refuse by `fieldName`. */
export interface ScheduleKind {
  /** One spelling for comparing and showing, and the zone that the expression names, if any. */
  normalise(expression: string, fieldName: string): { expression: string; timezone?: string };
  open(normalised: string, context: ScheduleContext, fieldName: string): Schedule;
}
