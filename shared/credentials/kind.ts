import type { AccessToken, Fetched, TokenOutcome, TokenState } from "../model/access-token.ts";
import type { HeaderList, TargetRequest } from "../rules/trigger-input.ts";
import type { Services } from "../runtime/services.ts";
import type { Secret } from "../sending/request-secrets.ts";
import type { Sender } from "../sending/sender.ts";
import type { TargetGuard } from "../sending/target-guard.ts";

export interface CheckContext {
  apiKey: string;
  guard: TargetGuard;
  settings: Services["settings"];
  /** Those of the headers that a trigger could have. Refuses any that can't be sent. */
  forwardable(headers: Record<string, string>): HeaderList;
}

export interface AttemptContext {
  services: Services;
  sender: Sender;
  projectId: string;
  /** The token that all executors share for this credential. One of them calls `fetch` when there is none. */
  sharedToken(fetch: (state: TokenState) => Promise<Fetched>): Promise<TokenOutcome>;
}

/** A credential, ready for one attempt. */
export interface ReadyCredential {
  /** `now` is the time by the target's clock. */
  applyTo(request: TargetRequest, now: number): TargetRequest | Promise<TargetRequest>;
  /** To mask in the response. */
  secrets: Secret[];
  token?: AccessToken;
  /** A 401 earns one more attempt, with another token. */
  isRenewedOn401?: true;
}

/** What one type of credential does. `Given` has passed the schema of its entry in `rules/credential-kinds.ts`. */
export interface CredentialKind<Given extends object = object, Stored extends object = Given> {
  /** Refuses, or returns what to store: an object, or a list of its entries. */
  check(given: Given, context: CheckContext): Stored;
  /** All that replies show of it: the headers that it adds, in lower case. */
  headerNames(stored: Stored): string[];
  /** What a request had of it, given the token that executors share, if there is one. */
  secretsSent(stored: Stored, token: AccessToken | undefined): Secret[];
  /** With an `errorMessage`, the attempt fails unsent. */
  prepare(stored: Stored, context: AttemptContext): Promise<ReadyCredential | { errorMessage: string }>;
}
