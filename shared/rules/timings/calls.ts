import { API_TIMEOUT_SECONDS } from "../../topology.ts";
import { DAY_MS, SECOND_MS } from "../durations.ts";

/** No call to the API runs longer. */
export const LONGEST_CALL_MS = (API_TIMEOUT_SECONDS + 1) * SECOND_MS;

/** For so long, a repeat with an idempotency key finds what its first try did. */
export const REPEATABLE_MS = DAY_MS;

/** A call that took quota this long ago was killed, or could not reach the table. */
export const ABANDONED_MS = 2 * LONGEST_CALL_MS;

/** A test of alerts leaves its call the time to cancel it. */
export const TEST_WAIT_SECONDS = API_TIMEOUT_SECONDS - 9;

/** A revoked key is refused within this long, so an instance trusts the project that it has read for less. */
export const REVOKING_MS = 5 * SECOND_MS;
export const PROJECT_TRUSTED_MS = REVOKING_MS - SECOND_MS;
