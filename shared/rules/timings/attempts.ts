import { SECOND_MS } from "../durations.ts";

/** How early a batch may be claimed. A claimed trigger can't be edited, and its slot of a cap stands idle. */
export const MOST_CLAIM_AHEAD_MS = 400;

/** After its time, a request that is already claimed has left. */
export const LEAVES_WITHIN_MS = 100;

/** For a cron, whose claimed runs are unknown. Each leaves once its executor has read the recurring trigger. */
export const CLAIMED_RUNS_LEAVE_MS = MOST_CLAIM_AHEAD_MS + LEAVES_WITHIN_MS;

/** How much later than planned a request may start, and still end within its lease and its invocation. */
export const LATE_START_SECONDS = 10;

/** What an invocation keeps for a late start, and then for recording the result and settling the gates. */
export const WRAP_UP_SECONDS = LATE_START_SECONDS + 5;

/** At the end of a lease, for a live executor to record a result before the reaper may. */
export const RECORDING_MS = 3 * SECOND_MS;

/** How long an executor repeats a step. It outlasts a minute's outage; beyond that the sweeper is cheaper. */
export const PATIENCE_MS = 90 * SECOND_MS;

/** The usual one ends within a minute of the timeout. In the least, a live executor tries its write twice. */
export const LAST_CHANCE_MS = { least: 10 * SECOND_MS, usual: 25 * SECOND_MS, overloaded: PATIENCE_MS };

/** So that a reaper remembers what it met when it gave a usual last chance. */
export const HEALTHY_FOR_MS = LAST_CHANCE_MS.usual + 5 * SECOND_MS;
