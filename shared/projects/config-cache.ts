import { CONFIG_FRESH_MS } from "../rules/timings/gates.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { type PolicyItem, readPolicyItems } from "../store/policy-items.ts";
import { persevere } from "../store/races.ts";
import { type Config, readDocument, withItems } from "./config.ts";

/** One project's configuration during one executor invocation. Callers that need it at the same time share a read. */
export class ConfigCache {
  readonly #services: Services;
  readonly #projectId: string;
  #latest?: { startedAt: number; config: Promise<Config> };
  #queued?: Promise<Config>;
  /** An item is read after its document, so it is at least as recent. */
  readonly #items = new WeakMap<Config, Map<string, Promise<PolicyItem | undefined>>>();

  constructor(services: Services, projectId: string) {
    this.#services = services;
    this.#projectId = projectId;
  }

  /** Read after the given time, so that a trigger obeys every change made before it was scheduled. */
  recent(tags: string[], after = 0): Promise<Config> {
    const oldest = Math.max(after, this.#services.clock.now() - CONFIG_FRESH_MS);
    const latest = this.#latest;
    return latest && latest.startedAt > oldest ? this.#withItems(latest.config, tags) : this.fresh(tags);
  }

  /** From a read that starts after this call. */
  fresh(tags: string[]): Promise<Config> {
    this.#queued ??= this.#readAfter(this.#latest?.config);
    return this.#withItems(this.#queued, tags);
  }

  async #withItems(reading: Promise<Config>, tags: string[]): Promise<Config> {
    const document = await reading;
    return withItems(document, tags, (wanted) => this.#readItems(document, wanted));
  }

  #readItems(document: Config, wanted: string[]): Promise<(PolicyItem | undefined)[]> {
    const known = this.#items.get(document) ?? new Map<string, Promise<PolicyItem | undefined>>();
    this.#items.set(document, known);
    const missing = wanted.filter((tag) => !known.has(tag));
    const read = persevere(this.#services, () => readPolicyItems(this.#services, this.#projectId, missing));
    for (const [at, tag] of missing.entries())
      known.set(
        tag,
        read.then((items) => items[at]),
      );
    return allFinished(wanted.map((tag) => known.get(tag)));
  }

  async #readAfter(earlier: Promise<Config> | undefined): Promise<Config> {
    await earlier?.catch(() => undefined);
    this.#queued = undefined;
    const startedAt = this.#services.clock.now();
    this.#latest = {
      startedAt,
      config: persevere(this.#services, () => readDocument(this.#services, this.#projectId)),
    };
    return this.#latest.config;
  }
}
