/** Why a gate has no room. Where several apply, the first of them is named. */
export const BLOCKED_REASONS = ["pause", "hold", "order", "throughput", "concurrency"] as const;
export type BlockedReason = (typeof BLOCKED_REASONS)[number];

/** When a gate has room for a request. */
export interface Opening {
  /** Infinity if time alone makes none. */
  at: number;
  /** False if it hangs on an account, whose owner will most likely be back sooner. */
  isCertain: boolean;
}
