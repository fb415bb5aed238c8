import { kindOf } from "../credentials/all-kinds.ts";
import { credentialFor } from "../credentials/choose-credential.ts";
import type { ReadyCredential } from "../credentials/kind.ts";
import { TokenSource } from "../credentials/token-source.ts";
import type { SecretSet } from "../model/secrets.ts";
import type { PendingRecord } from "../model/trigger.ts";
import type { Config } from "../projects/config.ts";
import { kindOfStatus } from "../rules/answers.ts";
import { CONFIG_FRESH_MS } from "../rules/timings/gates.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import type { Tasks } from "../runtime/tasks.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { maskResponse } from "../sending/mask-secrets.ts";
import { type Secret, secretsInRequest } from "../sending/request-secrets.ts";
import type { Sender, SendResult } from "../sending/sender.ts";
import type { TokenName } from "../store/access-tokens.ts";
import { type RecentSecrets, secretsCache } from "./secrets-cache.ts";

/** A longer wait for a token eats into the attempt's lease, so the trigger applies again, if the token will last. */
const LONGEST_WAIT_MS = 2000;
const APPLYING_AGAIN_MS = 10_000;

/** What one attempt adds to its stored request. */
export interface Additions {
  tagSecrets: string[];
  credential?: ReadyCredential & TokenName;
  /** Why there is no token, and so no request. */
  errorMessage?: string;
}

const NOTHING: Additions = { tagSecrets: [] };

/** Defined if this is the extra attempt that follows a 401. */
function refusedTokenOf({ next, execution }: PendingRecord): string | undefined {
  return next.triggeredBy === "retry" ? execution?.refusedTokenId : undefined;
}

function versionsOf(sets: SecretSet[]): string {
  return sets.map(({ version }) => version).join();
}

/** The credentials and signing secrets by tag of one executor invocation's attempts. */
export class AttemptSecrets {
  readonly #services: Services;
  readonly #sender: Sender;
  readonly #tasks: Tasks;
  readonly #recent: RecentSecrets;
  readonly #tokens: TokenSource;

  constructor(services: Services, sender: Sender, tasks: Tasks) {
    this.#services = services;
    this.#sender = sender;
    this.#tasks = tasks;
    this.#recent = secretsCache(services);
    this.#tokens = new TokenSource(services, tasks);
  }

  /** Reads for all the triggers at once, so that each attempt finds its own in memory. */
  readAhead(config: Config, triggers: PendingRecord[]): void {
    if (!config.head.secretOwners) return;
    this.#tasks.spawn("Reading secrets ahead", async () => {
      const requests = triggers.map(({ definition }) => definition);
      const found = await this.#recent(config, requests);
      await allFinished(triggers.map((trigger, at) => this.#additionsFrom(found[at]?.sets ?? [], trigger)));
    });
  }

  /** Undefined if the attempt must be withheld: what it would add is unknown, or no longer current. */
  async additionsFor(config: Config, trigger: PendingRecord): Promise<Additions | undefined> {
    if (!config.head.secretOwners) return NOTHING;
    const { clock, log } = this.#services;
    const askedAt = clock.now();
    try {
      const [found] = await this.#recent(config, [trigger.definition]);
      if (!found) return undefined;
      const additions = await this.#additionsFrom(found.sets, trigger);
      const willLast = (additions.credential?.token?.usableUntil ?? 0) > clock.now() + APPLYING_AGAIN_MS;
      if (willLast && clock.now() - askedAt > LONGEST_WAIT_MS) return undefined;
      if (clock.now() - found.readAt <= CONFIG_FRESH_MS) return additions;
      const [current] = await this.#recent(config, [trigger.definition]);
      return current && versionsOf(current.sets) === versionsOf(found.sets) ? additions : undefined;
    } catch (error) {
      log.error("Reading secrets failed", { triggerId: trigger.id, ...errorFields(error) });
      return undefined;
    }
  }

  /** Masks what the response repeats, and names the token if the attempt has earned an extra one. */
  resultToRecord(
    result: SendResult,
    { credential }: Additions,
    trigger: PendingRecord,
    ackSecret: string | undefined,
  ): SendResult & { refusedTokenId?: string; secrets?: Secret[] } {
    if (result.kind !== "response") return result;
    const secrets = [...(credential?.secrets ?? []), ...secretsInRequest(trigger.definition)];
    if (ackSecret) secrets.push(ackSecret);
    const masked = { ...result, secrets, response: maskResponse(result.response, secrets) };
    const isRefused = credential?.isRenewedOn401 && kindOfStatus(result.response.status) === "unauthorized";
    if (!isRefused || !credential.token || refusedTokenOf(trigger) !== undefined) return masked;
    this.#tokens.noteRefusal(credential, credential.token.id);
    return { ...masked, refusedTokenId: credential.token.id };
  }

  async #additionsFrom(sets: SecretSet[], trigger: PendingRecord): Promise<Additions> {
    const tagSecrets = sets.flatMap(({ signingSecrets }) => signingSecrets.map(({ secret }) => secret));
    const credential = credentialFor(trigger.definition.url, sets);
    if (!credential) return { tagSecrets };
    const { kind, content } = kindOf(credential.value);
    const name = { projectId: trigger.projectId, revision: credential.revision };
    const ready = await kind.prepare(content, {
      services: this.#services,
      sender: this.#sender,
      projectId: trigger.projectId,
      sharedToken: (fetch) => this.#tokens.get(name, fetch, refusedTokenOf(trigger)),
    });
    return "errorMessage" in ready
      ? { tagSecrets, ...ready }
      : { tagSecrets, credential: { ...ready, ...name } };
  }
}
