import { CLOCK_SKEW_MS, SEEN_WITHIN_MS } from "../rules/timings/gates.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Tasks } from "../runtime/tasks.ts";
import type { Permit } from "./permit.ts";

/**
 * Tells an attempt's tags when it started: at the latest moment at which the target can first have seen it.
 * Counting from any earlier would let a target see more in a window than we do.
 */
export class StartCounter {
  readonly #clock: Clock;
  readonly #tasks: Tasks;
  readonly #permits: Permit[];
  #seenBy = Infinity;
  #timer?: AbortController;
  #isOver: boolean;

  constructor(clock: Clock, tasks: Tasks, permits: Permit[]) {
    this.#clock = clock;
    this.#tasks = tasks;
    this.#permits = permits;
    this.#isOver = permits.length === 0;
    this.leftBy(Math.min(...permits.map(({ sendBy }) => sendBy)));
  }

  /** The request was flushed then, or will not leave later than that. */
  leftBy(time: number): void {
    const clock = this.#clock;
    if (this.#isOver || time + SEEN_WITHIN_MS >= this.#seenBy) return;
    this.#seenBy = time + SEEN_WITHIN_MS;
    this.#timer?.abort(null);
    this.#timer = new AbortController();
    const { signal } = this.#timer;
    this.#tasks.spawn("Counting a start", async () => {
      await clock.sleep(this.#seenBy - clock.now(), signal);
      if (!signal.aborted) this.countNow();
    });
  }

  countNow(): void {
    const at = Math.min(this.#seenBy, this.#clock.now()) + CLOCK_SKEW_MS;
    for (const permit of this.#permits) permit.started(at);
    this.stop();
  }

  stop(): void {
    this.#isOver = true;
    this.#timer?.abort(null);
  }
}
