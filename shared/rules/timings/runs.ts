import { SWEEP_INTERVAL_SECONDS } from "../../topology.ts";
import { SECOND_MS } from "../durations.ts";

/** A lost wake-up is made up for within two sweeps. A later tick follows an outage, after which a burst of stale runs would do harm. */
export const MOST_CATCH_UP_MS = 2 * SWEEP_INTERVAL_SECONDS * SECOND_MS;
