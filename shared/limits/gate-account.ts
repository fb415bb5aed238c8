import {
  type Gate,
  type Report,
  type Start,
  withoutPooledSlots,
  withRefund,
  withReport,
  withStarts,
} from "../model/gate.ts";
import { afterFeedback, type Feedback, type Health, heedsAnswers, holdsTag } from "../model/hold.ts";
import type { Application, PermitTerms } from "../model/permit-terms.ts";
import { isOutage } from "../rules/answers.ts";
import { capOf, type Limits } from "../rules/policy-resolution.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { ACCOUNT_ID_LENGTH } from "../store/gate-items.ts";
import { newPermit, type Permit } from "./permit.ts";

/** What one executor has to tell one gate: the starts, answers and ends of its permits. */
export class GateAccount {
  /** How many of its answers have held the tag. */
  refusals = 0;
  readonly #onNews: (isUrgent: boolean) => void;
  readonly #report: Report;
  /** For each request that has ended, the pool that has its slot. */
  readonly #endsInPools: string[] = [];
  /** By how much answers have shown starts to weigh less, and more, than they counted. */
  readonly #refunds: Start[] = [];
  readonly #surcharges: Start[] = [];
  readonly #feedback: Feedback[] = [];
  #openPermits = 0;

  /** Urgent news may make room, or take it away. */
  constructor(services: Services, onNews: (isUrgent: boolean) => void) {
    this.#onNews = onNews;
    const id = randomToken(services.random).slice(0, ACCOUNT_ID_LENGTH);
    this.#report = { id, slots: 0, unsent: 0, startCount: 0, starts: [] };
  }

  get report(): Pick<Report, "id" | "startCount"> {
    return this.#report;
  }

  /** The gate as it is with all that it has yet to be told. */
  toldTo(gate: Gate): Gate {
    const counted = withStarts(withReport(gate, this.#report), this.#surcharges);
    const reported = withoutPooledSlots(this.#refunds.reduce(withRefund, counted), this.#endsInPools);
    return this.#feedback.length > 0
      ? { ...reported, ...this.#feedback.reduce(afterFeedback, gate as Health) }
      : reported;
  }

  /** For a write that carries the news so far. */
  beginTelling(): { hasFeedback: boolean; told(): void; mayBeTold(): void } {
    const forgetting = (lists: unknown[][]): (() => void) => {
      const lengths = lists.map(({ length }) => length);
      return () => {
        for (const [at, list] of lists.entries()) list.splice(0, lengths[at]);
      };
    };
    // Told twice, these could break a limit. Left untold, they only keep room for longer.
    const atMostOnce = [this.#endsInPools, this.#refunds];
    return {
      hasFeedback: this.#feedback.length > 0,
      told: forgetting([...atMostOnce, this.#report.starts, this.#surcharges, this.#feedback]),
      mayBeTold: forgetting(atMostOnce),
    };
  }

  noteFailedReservation(limits: Limits, probeId: string): void {
    if (heedsAnswers(limits)) this.#feedback.push({ limits, probe: { id: probeId, at: 0 } });
    this.#onNews(true);
  }

  /** `refusals` is this account's count when the gate was judged. */
  permitsFor({ limits, demands }: Application, terms: PermitTerms, refusals: number): Permit[] {
    return terms.times.map((notBefore, at) =>
      this.#permitFor(limits, demands[at]?.weight ?? 1, { ...terms, notBefore, refusals }),
    );
  }

  #permitFor(
    limits: Limits,
    weight: number,
    terms: PermitTerms & { notBefore: number; refusals: number },
  ): Permit {
    const { notBefore, sendBy, poolId, probe, probing, refusals } = terms;
    const report = this.#report;
    let startedAt = 0;
    this.#openPermits++;
    report.unsent += weight;
    let ownSlots = poolId === undefined ? 1 : 0;
    report.slots += ownSlots;
    return newPermit(
      {
        notBefore,
        sendBy,
        probing,
        weightFrom: limits.weightFrom,
        isRated: limits.windows.length > 0,
        isHeld: () => this.refusals > refusals,
        handOverSlot: () => {
          if (capOf(limits) === undefined) return;
          report.slots -= ownSlots;
          ownSlots = 0;
          this.#onNews(true);
        },
      },
      {
        onStart: (at) => {
          startedAt = at;
          report.unsent -= weight;
          report.startCount++;
          report.starts.push([at, weight]);
          this.#onNews(false);
        },
        onAnswer: (answer) => this.#noteAnswer({ limits, answer, probe }),
        onWeight: (real) => {
          if (real === weight) return;
          (real < weight ? this.#refunds : this.#surcharges).push([startedAt, Math.abs(real - weight)]);
          this.#onNews(true);
        },
        onEnd: (hasStarted) => {
          if (!hasStarted) report.unsent -= weight;
          if (poolId === undefined) report.slots -= ownSlots;
          else this.#endsInPools.push(poolId);
          this.#onNews(--this.#openPermits === 0 || !hasStarted || capOf(limits) !== undefined);
        },
      },
    );
  }

  #noteAnswer(feedback: Feedback): void {
    const { limits, answer, probe } = feedback;
    if (!heedsAnswers(limits) || (!answer && !probe)) return;
    this.#feedback.push(feedback);
    const isRefusal = answer !== undefined && holdsTag(limits, answer);
    if (isRefusal) this.refusals++;
    this.#onNews(isRefusal || !answer || probe !== undefined || isOutage(answer));
  }
}
