import { SECOND_MS } from "../rules/durations.ts";
import { FETCH_LEASE_MS } from "../rules/timings/tokens.ts";
import type { Versioned } from "./stored.ts";

/** When a credential's token is used, and when another may be fetched. */

const DEFAULT_LIFETIME_SECONDS = 3600;
const LONGEST_LIFETIME_SECONDS = 86_400;
const LONGEST_MARGIN_SECONDS = 60;
const LONGEST_BACKOFF_SECONDS = 30;

/** A target that refuses every token must not cause a fetch for every request. */
const REFUSALS_WITHOUT_DELAY = 3;

/** Failures or refusals that are further apart than this are not in a row. */
const IN_A_ROW_MS = 300 * SECOND_MS;

export interface AccessToken {
  /** Names the token where its value must not stand. */
  id: string;
  value: string;
  fetchedAt: number;
  usableUntil: number;
}

/** What all executors share of one credential's token. */
export interface TokenState extends Versioned {
  token?: AccessToken;
  fetchingUntil?: number;
  failure?: { message: string; inARow: number; retryAt: number };
  /** Tokens in a row that a target refused while they were young. */
  refusals: number;
  /** The server has turned down Basic authentication, and accepted the client's secret in the body. */
  wantsSecretInBody?: boolean;
}

export type TokenOutcome = { token: AccessToken } | { errorMessage: string };

export type Fetched =
  { value: string; expiresInSeconds?: number; wantsSecretInBody?: boolean } | { errorMessage: string };

function backoffMs(doublings: number): number {
  return Math.min(2 ** doublings, LONGEST_BACKOFF_SECONDS) * SECOND_MS;
}

function mayReplace({ refusals }: TokenState, token: AccessToken, now: number): boolean {
  return (
    refusals < REFUSALS_WITHOUT_DELAY || now >= token.fetchedAt + backoffMs(refusals - REFUSALS_WITHOUT_DELAY)
  );
}

/** Undefined if a token has to be fetched. `refusedIds` names tokens that got a 401. */
export function outcomeAt(state: TokenState, refusedIds: string[], now: number): TokenOutcome | undefined {
  const { token, failure } = state;
  if (token && now < token.usableUntil) {
    return refusedIds.includes(token.id) && mayReplace(state, token, now) ? undefined : { token };
  }
  return failure && now < failure.retryAt ? { errorMessage: failure.message } : undefined;
}

export function fetching(state: TokenState, now: number): TokenState {
  const { token } = state;
  const wasRefusedYoung = token && now < Math.min(token.usableUntil, token.fetchedAt + IN_A_ROW_MS);
  const refusals = wasRefusedYoung ? state.refusals + 1 : 0;
  return { ...state, token: undefined, fetchingUntil: now + FETCH_LEASE_MS, refusals };
}

function usableForMs(expiresInSeconds = DEFAULT_LIFETIME_SECONDS): number {
  const lifetime = Math.min(expiresInSeconds, LONGEST_LIFETIME_SECONDS);
  return Math.max(1, lifetime - Math.min(lifetime / 4, LONGEST_MARGIN_SECONDS)) * SECOND_MS;
}

export function fetched(state: TokenState, result: Fetched, id: string, now: number): TokenState {
  const done = { ...state, fetchingUntil: undefined, failure: undefined };
  if ("errorMessage" in result) {
    const earlier = state.failure && now < state.failure.retryAt + IN_A_ROW_MS ? state.failure.inARow : 0;
    const failure = {
      message: result.errorMessage,
      inARow: earlier + 1,
      retryAt: now + backoffMs(earlier + 1),
    };
    return { ...done, failure, wantsSecretInBody: undefined };
  }
  const { value, expiresInSeconds, wantsSecretInBody } = result;
  const token = { id, value, fetchedAt: now, usableUntil: now + usableForMs(expiresInSeconds) };
  return { ...done, token, wantsSecretInBody };
}
