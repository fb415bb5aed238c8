import type { Services } from "../runtime/services.ts";
import { mostWritesAtOnce } from "../store/pacing.ts";

/**
 * Puts results before claims. While the table keeps up, it holds nothing back. Once the table refuses calls,
 * claims go a few at a time, and singly when results pile up: each claim would only add another result.
 */
export class ClaimPacer {
  readonly #services: Services;
  readonly #waiting: (() => void)[] = [];
  #claims = 0;
  #results = 0;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Runs the claim when it may go, oldest first. */
  async claim<T>(write: () => Promise<T>): Promise<T> {
    await new Promise<void>((resolve) => {
      this.#waiting.push(resolve);
      this.#release();
    });
    try {
      return await write();
    } finally {
      this.#claims--;
      this.#release();
    }
  }

  /** Runs the recording of a result at once. */
  async result(write: () => Promise<void>): Promise<void> {
    this.#results++;
    try {
      await write();
    } finally {
      this.#results--;
      this.#release();
    }
  }

  #release(): void {
    const most = Math.max(1, mostWritesAtOnce(this.#services) - this.#results);
    while (this.#waiting.length > 0 && this.#claims < most) {
      this.#claims++;
      this.#waiting.shift()?.();
    }
  }
}
