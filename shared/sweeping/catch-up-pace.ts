import { attentionAt } from "../model/trigger.ts";
import { LOST_AFTER_MS, STALLED_AFTER_ROUNDS } from "../rules/timings/wake-ups.ts";
import { inChunks, sum } from "../runtime/collections.ts";
import type { Services } from "../runtime/services.ts";
import type { DueTriggerEntry } from "../store/due-index.ts";
import { persevere } from "../store/races.ts";
import { readTriggers } from "../store/triggers.ts";

/** So many of a round are read back, and stand for the others. */
const SAMPLES_PER_ROUND = 100;

/** A trigger is not expected to have started sooner than this after it could. */
const STARTS_WITHIN_MS = 500;

/** After a round with delays the pace falls by between these shares. One overshoot delays several rounds. */
const LEAST_CUT = 0.02;
const MOST_CUT = 0.2;

/** After `n` rounds without delay the pace grows by `n²` times this: it stays long near a limit that it has met. */
const GROWTH = 0.0003;
/** Where it has met none yet, it begins as if this many had passed. */
const ROUNDS_AT_FIRST = 8;
const MOST_GROWTH = 0.5;

interface Sample {
  trigger: DueTriggerEntry;
  standsFor: number;
  couldStartAt: number;
  wasDelayed?: true;
}

const countOf = (samples: Sample[]): number => sum(samples.map(({ standsFor }) => standsFor));

/**
 * Finds how many triggers a second can be started, by reading back those that were handed out. So it slows down for
 * any cause: the table, one partition of it, or Lambda's concurrency.
 */
export class CatchUpPace {
  /** Triggers a second. */
  pace: number;
  readonly #services: Services;
  readonly #projectId: string;
  readonly #slowest: number;
  #unstarted: Sample[] = [];
  #calmRounds = ROUNDS_AT_FIRST;
  #roundsWithNoStart = 0;

  constructor(services: Services, projectId: string, pace: number) {
    this.#services = services;
    this.#projectId = projectId;
    this.pace = pace;
    this.#slowest = Math.ceil(pace / 4);
  }

  /** How many to hand out now. Delayed triggers mostly wait to try again, so each takes only half a share. */
  get room(): number {
    const unstarted = sum(
      this.#unstarted.map(({ standsFor, wasDelayed }) => standsFor / (wasDelayed ? 2 : 1)),
    );
    return Math.max(0, Math.round(this.pace - unstarted));
  }

  get isIdle(): boolean {
    return this.#unstarted.length === 0;
  }

  get isStalled(): boolean {
    return this.#roundsWithNoStart >= STALLED_AFTER_ROUNDS;
  }

  handedOut(triggers: DueTriggerEntry[], now: number): void {
    for (const lot of inChunks(triggers, Math.ceil(this.pace / SAMPLES_PER_ROUND))) {
      const trigger = lot.at(-1);
      if (trigger)
        this.#unstarted.push({ trigger, standsFor: lot.length, couldStartAt: Math.max(trigger.at, now) });
    }
  }

  async readBack(now: number): Promise<void> {
    const wasFull = this.room === 0;
    const expected = this.#unstarted.filter(({ couldStartAt }) => now - couldStartAt >= STARTS_WITHIN_MS);
    const ids = expected.map(({ trigger }) => trigger.id);
    const stored = await persevere(this.#services, () => readTriggers(this.#services, this.#projectId, ids));
    const started = new Set(
      expected.filter(({ trigger }, n) => ((stored[n] && attentionAt(stored[n])) ?? Infinity) > trigger.at),
    );
    if (started.size > 0) this.#roundsWithNoStart = 0;
    else if (expected.length > 0) this.#roundsWithNoStart++;
    const newlyDelayed = expected.filter((sample) => !started.has(sample) && !sample.wasDelayed);
    for (const sample of newlyDelayed) sample.wasDelayed = true;

    if (newlyDelayed.length > 0) {
      const cut = Math.max(LEAST_CUT, MOST_CUT * (countOf(newlyDelayed) / countOf(expected)));
      this.pace = Math.max(this.#slowest, this.pace * (1 - cut));
      this.#calmRounds = 0;
    } else if (started.size > 0 && wasFull) {
      this.pace *= 1 + Math.min(GROWTH * (++this.#calmRounds) ** 2, MOST_GROWTH);
    }
    this.#unstarted = this.#unstarted.filter(
      (sample) => !started.has(sample) && now - sample.couldStartAt < LOST_AFTER_MS.trigger,
    );
  }
}
