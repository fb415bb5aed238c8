import {
  type Fetched,
  fetched,
  fetching,
  outcomeAt,
  type TokenOutcome,
  type TokenState,
} from "../model/access-token.ts";
import { LONGEST_TOKEN_POLL_MS, TOKEN_WAIT_MS } from "../rules/timings/tokens.ts";
import { randomToken } from "../runtime/random.ts";
import { perInstance, type Services } from "../runtime/services.ts";
import type { Tasks } from "../runtime/tasks.ts";
import { readTokenState, saveTokenState, type TokenName } from "../store/access-tokens.ts";
import { persevere, unlessRaceLost } from "../store/races.ts";

const FIRST_POLL_MS = 25;
const MOST_REMEMBERED = 2000;

type Fetch = (state: TokenState) => Promise<Fetched>;

interface Remembered {
  state: TokenState;
  /** The last token that got this instance a 401. */
  refusedId?: string;
}

/** By the credential's revision, oldest first. It lasts from one invocation to the next. */
const rememberedBy = perInstance(() => new Map<string, Remembered>());

/** Tokens, from memory, the table or whoever issues them. Of all executors, one fetches and the others wait. */
export class TokenSource {
  readonly #services: Services;
  readonly #tasks: Tasks;
  readonly #remembered: Map<string, Remembered>;
  readonly #underWay = new Map<string, Promise<TokenOutcome>>();

  constructor(services: Services, tasks: Tasks) {
    this.#services = services;
    this.#tasks = tasks;
    this.#remembered = rememberedBy(services);
  }

  /** `refusedId` names a token that got this trigger a 401, perhaps on another executor. */
  async get(name: TokenName, fetch: Fetch, refusedId?: string): Promise<TokenOutcome> {
    const known = this.#remembered.get(name.revision);
    const refusedIds = [...new Set([refusedId, known?.refusedId])].filter((id) => id !== undefined);
    const outcome = known && outcomeAt(known.state, refusedIds, this.#services.clock.now());
    if (outcome) return outcome;
    const request = [name.revision, ...refusedIds].join(" ");
    const underWay =
      this.#underWay.get(request) ??
      this.#obtain(name, fetch, refusedIds).finally(() => this.#underWay.delete(request));
    this.#underWay.set(request, underWay);
    return underWay;
  }

  noteRefusal({ revision }: TokenName, tokenId: string): void {
    const known = this.#remembered.get(revision);
    if (known?.state.token?.id === tokenId) known.refusedId = tokenId;
  }

  async #obtain(name: TokenName, fetch: Fetch, refusedIds: string[]): Promise<TokenOutcome> {
    const services = this.#services;
    const { clock } = services;
    const giveUpAt = clock.now() + TOKEN_WAIT_MS;
    for (
      let pollMs = FIRST_POLL_MS;
      clock.now() < giveUpAt;
      pollMs = Math.min(2 * pollMs, LONGEST_TOKEN_POLL_MS)
    ) {
      let state = await persevere(services, () => readTokenState(services, name));
      if (!outcomeAt(state, refusedIds, clock.now()) && clock.now() >= (state.fetchingUntil ?? 0)) {
        const leased = await unlessRaceLost(saveTokenState(services, name, fetching(state, clock.now())));
        if (!leased) continue;
        state = await this.#fetch(name, fetch, leased);
      }
      const outcome = outcomeAt(state, refusedIds, clock.now());
      if (outcome) {
        this.#remember(name, state);
        return outcome;
      }
      await clock.sleep(pollMs);
    }
    // Whoever fetches gets a token or a failure in that time, so this says nothing about the token server.
    throw new Error("Another executor is still fetching the token");
  }

  async #fetch(name: TokenName, fetch: Fetch, leased: TokenState): Promise<TokenState> {
    const services = this.#services;
    const result = await fetch(leased);
    if ("errorMessage" in result) services.log.warn(result.errorMessage, { projectId: name.projectId });
    const state = fetched(leased, result, randomToken(services.random), services.clock.now());
    // Our own requests need not wait for this write.
    this.#tasks.spawn("Sharing a token", () =>
      persevere(services, () => unlessRaceLost(saveTokenState(services, name, state))),
    );
    return state;
  }

  #remember({ revision }: TokenName, state: TokenState): void {
    this.#remembered.delete(revision);
    this.#remembered.set(revision, { state });
    const [oldest] = this.#remembered.keys();
    if (oldest !== undefined && this.#remembered.size > MOST_REMEMBERED) this.#remembered.delete(oldest);
  }
}
