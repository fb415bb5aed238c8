import type { Executor } from "./executor.ts";
import { GateKeeper, type Look } from "./gate-keeper.ts";

/** A drainer can meet a new customer's gate with every request, for as long as it lives. */
const MOST_KEEPERS = 2000;

/** The gates that one executor has lately dealt with. */
export class GateKeepers {
  readonly executor: Executor;
  readonly #look: Look;
  readonly #byName = new Map<string, GateKeeper>();

  constructor(executor: Executor, look: (keepers: GateKeepers, keeper: GateKeeper) => Promise<number>) {
    this.executor = executor;
    this.#look = (keeper) => look(this, keeper);
  }

  of(projectId: string, tag: string): GateKeeper {
    const name = `${projectId} ${tag}`;
    const keeper = this.#byName.get(name) ?? new GateKeeper(this.executor, projectId, tag, this.#look);
    this.#byName.delete(name);
    if (this.#byName.size >= MOST_KEEPERS) this.#forgetStalest();
    this.#byName.set(name, keeper);
    return keeper;
  }

  /** For news that the gate has not had from a permit. */
  readonly lookAt = (projectId: string, tag: string): void => this.of(projectId, tag).lookIn(0);

  /** It still reports on any requests that it has in flight. */
  #forgetStalest(): void {
    for (const [name, keeper] of this.#byName) {
      if (keeper.isIdle && this.#byName.delete(name)) return;
    }
  }
}
