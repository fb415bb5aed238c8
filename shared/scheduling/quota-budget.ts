import type { Caller } from "../projects/callers.ts";
import { quotaExceeded, settleQuota, type TakenQuota, takeQuota } from "../projects/quota.ts";
import { isRefusal } from "../runtime/errors.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import type { Call } from "../triggers/idempotent-calls.ts";

/** The quota that one call has taken. It is taken before the call's first write, and what is left over goes back. */
export class Budget {
  readonly #services: Services;
  readonly #caller: Caller;
  readonly #charges: TakenQuota[] = [];
  #taken = 0;
  #spent = 0;

  constructor(services: Services, caller: Caller) {
    this.#services = services;
    this.#caller = caller;
  }

  /** Throws `QuotaExceeded`, or `LostRace` if the caller should look again at what it needs. */
  async take(count: number, { now, seed, paid }: Pick<Call, "now" | "seed" | "paid">): Promise<void> {
    const { projectId, quota } = this.#caller;
    if (quota === undefined) return;
    const inherited = paid?.token === seed ? paid.count : 0;
    const charge = { projectId, at: now, token: seed };
    const taken = await takeQuota(this.#services, charge, inherited > 0 ? 0 : count, quota);
    if (!taken) throw quotaExceeded(count);
    this.#charges.push(taken);
    this.#taken += Math.max(taken.count, inherited);
  }

  /** Takes more if a trigger that was to be edited has finished meanwhile, and must be created after all. */
  async spendOne(): Promise<void> {
    while (this.#caller.quota !== undefined && this.#spent >= this.#taken) {
      await this.take(1, { now: this.#services.clock.now(), seed: randomToken(this.#services.random) });
    }
    this.#spent++;
  }

  /** A racing call created the trigger. */
  unspendOne(): void {
    this.#spent--;
  }

  /** The trigger is this call's own, from an earlier try or from a write that seemed to have lost its race. */
  countFound(): void {
    this.#spent++;
  }

  get remaining(): number | null {
    const last = this.#charges.at(-1);
    return last ? last.remaining + Math.max(0, this.#taken - this.#spent) : null;
  }

  /** Runs the call's work. Gives back unused quota, except after a failure, when a repeat of the call may need it. */
  async around<T>(call: Call, work: () => Promise<T>): Promise<T> {
    try {
      const result = await work();
      await this.#close(this.#spent);
      return result;
    } catch (error) {
      if (!call.notePaid || (isRefusal(error) && !call.isRepeat)) await this.#close(this.#spent);
      else await this.#leaveToRepeat(call);
      throw error;
    }
  }

  /**
   * Moves what was taken from the project's quota item, which every call rewrites, to the call's own record.
   * If that fails the charge stays open, and a repeat finds it there.
   */
  async #leaveToRepeat(call: Call): Promise<void> {
    if (this.#taken > 0 && (await call.notePaid?.({ token: call.seed, count: this.#taken })))
      await this.#close(Infinity);
  }

  async #close(used: number): Promise<void> {
    let unpaid = used;
    for (const charge of this.#charges) {
      await settleQuota(this.#services, charge, unpaid);
      unpaid = Math.max(0, unpaid - charge.count);
    }
  }
}
