export const METRIC_NAMESPACE = "Duecall";

/** Each has the dimensions `service` (always `duecall`) and `Deployment`. */
export const METRIC_UNITS = {
  /** From when an attempt was due until it left, for attempts that no limit held back. */
  Lateness: "Milliseconds",
  Succeeded: "Count",
  Failed: "Count",
  DeadLetters: "Count",
  /** How long the first trigger in any line has been due, to the minute. Once per sweep. */
  OldestWaiting: "Seconds",
  /** Triggers that the sweeper found over 15 seconds late, in a burst or for a lost wake-up. Once per finished sweep. */
  Overdue: "Count",
} as const;

export type MetricName = keyof typeof METRIC_UNITS;
