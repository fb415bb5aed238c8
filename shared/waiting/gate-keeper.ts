import { GateSession } from "../limits/gate-session.ts";
import type { Backlog } from "../model/backlog.ts";
import { probeTimeOf } from "../model/hold.ts";
import { optionalTime } from "../rules/durations.ts";
import { persevere } from "../store/races.ts";
import { noteHeldTag } from "../triggers/note-bad-news.ts";
import type { Executor } from "./executor.ts";
import { FrontReader } from "./front-reader.ts";

/** News that frees no room waits this long for more of its kind. */
const GATHER_MS = 20;

/** One look at a gate. Returns when to look again, or Infinity. */
export type Look = (keeper: GateKeeper) => Promise<number>;

/** One executor's loop for one gate: it looks at the gate whenever there is news for it, or may be room. */
export class GateKeeper {
  readonly session: GateSession;
  readonly reader: FrontReader;
  /** The backlog as it was before this executor last read the policies afresh. */
  seen?: Backlog;
  /** The time of the latest of the gate's wake-ups that this executor has had, or stands in for. */
  wokenFor = -Infinity;
  /** From a wake-up until the gate is left. It may be the only one to come for a drainer that has died. */
  isWoken = false;
  /** How many waiters the next round looks at, however little room there is. */
  leastToRead = 0;
  readonly #executor: Executor;
  readonly #look: Look;
  #lookAt = Infinity;
  #isLooping = false;
  #sleeping?: AbortController;

  constructor(executor: Executor, projectId: string, tag: string, look: Look) {
    this.#executor = executor;
    this.#look = look;
    this.session = new GateSession(executor.services, projectId, tag, (isUrgent) =>
      this.lookIn(isUrgent ? 0 : GATHER_MS),
    );
    this.reader = new FrontReader(executor.services, projectId, tag);
  }

  get isIdle(): boolean {
    return !this.#isLooping;
  }

  wakeFor(at: number): void {
    this.wokenFor = Math.max(this.wokenFor, at);
    this.isWoken = true;
    this.lookIn(0);
  }

  lookIn(milliseconds: number): void {
    this.#lookAt = Math.min(this.#lookAt, this.#executor.services.clock.now() + milliseconds);
    this.#sleeping?.abort(null);
    if (this.#isLooping) return;
    this.#isLooping = true;
    this.#executor.tasks.spawn("Keeping a gate", () => this.#loop());
  }

  #reportHold(): void {
    const { services, tasks } = this.#executor;
    const { projectId, tag } = this.session;
    const hold = this.session.takeNewHold();
    if (!hold) return;
    services.log.info("Tag held", {
      projectId,
      tag,
      reason: hold.reason,
      until: optionalTime(probeTimeOf(hold)),
    });
    tasks.spawn("Noting a hold", () =>
      persevere(services, () => noteHeldTag(services, projectId, { tag, since: hold.since })),
    );
  }

  /** If it fails, the gate is left to the sweeper, and this executor's account to its deadline. */
  async #loop(): Promise<void> {
    const { services } = this.#executor;
    const { clock } = services;
    try {
      // News that comes in the same tick goes in the same write.
      await Promise.resolve();
      while (this.#lookAt < Infinity) {
        if (this.#lookAt > clock.now()) {
          this.#sleeping = new AbortController();
          await clock.sleep(this.#lookAt - clock.now(), this.#sleeping.signal);
          this.#sleeping = undefined;
          continue;
        }
        this.#lookAt = Infinity;
        const again = await persevere(services, (isRepeat) => {
          if (isRepeat) this.reader.forget();
          return this.#look(this);
        });
        this.#lookAt = Math.min(this.#lookAt, again);
        this.#reportHold();
      }
    } finally {
      this.#isLooping = false;
    }
  }
}
