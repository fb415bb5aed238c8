import { SECOND_MS } from "../durations.ts";

export const TOKEN_TIMEOUT_SECONDS = 10;

/** After this, an executor that set out to fetch a token is taken to have died. */
export const FETCH_LEASE_MS = (TOKEN_TIMEOUT_SECONDS + 3) * SECOND_MS;

export const LONGEST_TOKEN_POLL_MS = 500;

/** By then, whoever waits for another executor's token has seen it, or may fetch one itself. */
export const TOKEN_WAIT_MS = FETCH_LEASE_MS + 2 * LONGEST_TOKEN_POLL_MS;
