import { type Gate, withoutExpired } from "../model/gate.ts";
import { afterFeedback, type Hold } from "../model/hold.ts";
import { type Application, type PermitTerms, withPermits } from "../model/permit-terms.ts";
import type { Config } from "../projects/config.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { logSealed, readGate, saveGate } from "../store/gates.ts";
import { backOff, mayHaveLanded, retryRaces } from "../store/races.ts";
import { GateAccount } from "./gate-account.ts";
import type { Permit } from "./permit.ts";
import { type FindRoom, roomFinder } from "./room-finder.ts";

export interface Reservation extends Application {
  config: Config;
  /** The gate to reserve on, with any other change for the same write; or undefined to reserve nothing. */
  admit(gate: Gate): Gate | undefined;
}

/** An executor's sessions with the gates of one project. */
export interface Sessions {
  services: Services;
  config: Config;
  sessionOf(tag: string): GateSession;
}

export interface Decision<T> {
  gate: Gate;
  result: T;
}

const FIRST_BACK_OFF_MS = 100;
const LONGEST_BACK_OFF_MS = 3000;

type Decide<T> = (gate: Gate) => Decision<T> | Promise<Decision<T>>;

/** One executor's dealings with one gate. Each write carries all that it has to report, so writes batch themselves. */
export class GateSession {
  readonly #services: Services;
  readonly projectId: string;
  readonly tag: string;
  readonly findRoom: FindRoom;
  readonly #account: GateAccount;
  #known?: Gate;
  #hasNews = false;
  #failedReservations = 0;
  #newHold?: Hold;
  #lastUpdate: Promise<unknown> = Promise.resolve();

  /** `onNews` must see to it that `update` is called soon: at once for urgent news, which may make room. */
  constructor(
    services: Services,
    projectId: string,
    tag: string,
    onNews: (isUrgent: boolean) => void = () => undefined,
  ) {
    this.#services = services;
    this.projectId = projectId;
    this.tag = tag;
    this.findRoom = roomFinder(services);
    this.#account = new GateAccount(services, (isUrgent) => {
      this.#hasNews = true;
      onNews(isUrgent);
    });
  }

  get hasNews(): boolean {
    return this.#hasNews;
  }

  /** The hold that this executor's answers have left the gate with, if they have since it was last asked. */
  takeNewHold(): Hold | undefined {
    const hold = this.#newHold;
    this.#newHold = undefined;
    return hold;
  }

  /** Takes a gate that was read elsewhere, and returns it as it will be with this executor's news. */
  adopt(stored: Gate): Gate {
    this.#known = stored;
    return this.#withNews(stored);
  }

  /**
   * Writes nothing. With news to tell, a write follows that will show whether the known gate was stale.
   * It most likely is if others had accounts there, and a failed write costs five reads.
   */
  async peek(): Promise<Gate> {
    const isAlone = this.#known?.accounts.every(({ id }) => id === this.#account.report.id);
    const known = this.#hasNews && isAlone ? this.#known : undefined;
    return this.adopt(known ?? (await readGate(this.#services, this.projectId, this.tag)));
  }

  /** Compare-and-set. What `decide` returns always rests on the gate as it was at some moment since this began. */
  update<T>(decide: Decide<T>): Promise<T> {
    return this.#queued(() => this.#update(decide));
  }

  /** Returns the gate as it was stored. With no change, it only tells the gate this executor's news. */
  change(changed: (gate: Gate) => Gate | Promise<Gate> = (gate) => gate): Promise<Gate> {
    return this.update(async (current) => {
      const gate = await changed(current);
      return { gate, result: gate };
    });
  }

  /** Permits for as many of the first demands as there is room for. */
  reserve(reservation: Reservation): Promise<Permit[]> {
    const { config, limits, demands, admit } = reservation;
    const account = this.#account;
    const probeId = randomToken(this.#services.random);
    let refusals = 0;
    const deciding = async (current: Gate): Promise<Decision<PermitTerms | undefined>> => {
      refusals = account.refusals;
      // An earlier try of this reservation may have been stored unseen.
      const gate =
        current.hold?.probe?.id === probeId
          ? { ...current, ...afterFeedback(current, { limits, probe: { id: probeId, at: 0 } }) }
          : current;
      const admitting = admit(gate);
      const room = admitting && (await this.findRoom(admitting, config, limits, demands));
      if (!room?.times.length) return { gate, result: undefined };
      const permitted = withPermits(room, reservation, account.report, probeId, this.#services.clock.now());
      return { gate: permitted.gate, result: permitted.terms };
    };
    // The account learns of permits only once they are stored, so its report undoes a write that worked unseen.
    return this.#queued(() =>
      this.#update(deciding).then(
        (terms) => {
          this.#failedReservations = 0;
          return terms ? account.permitsFor(reservation, terms, refusals) : [];
        },
        (error) => {
          account.noteFailedReservation(limits, probeId);
          throw error;
        },
      ),
    ).catch(async (error) => {
      // A drainer would try again at once, and flood a table that is refusing writes.
      const failures = this.#failedReservations++;
      if (failures > 0) await backOff(this.#services, failures, FIRST_BACK_OFF_MS, LONGEST_BACK_OFF_MS);
      throw error;
    });
  }

  #queued<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#lastUpdate.then(work, work);
    this.#lastUpdate = done;
    return done;
  }

  #update<T>(decide: Decide<T>): Promise<T> {
    return retryRaces(this.#services, () => this.#tryUpdate(decide));
  }

  #withNews(gate: Gate): Gate {
    return withoutExpired(this.#account.toldTo(gate), this.#services.clock.now());
  }

  async #tryUpdate<T>(decide: Decide<T>): Promise<T> {
    const wasKnown = this.#known !== undefined;
    const stored = this.#known ?? (await readGate(this.#services, this.projectId, this.tag));
    this.#known = undefined;
    this.#hasNews = false;
    const telling = this.#account.beginTelling();
    const { gate, result } = await decide(this.#withNews(stored));

    if (JSON.stringify(gate) !== JSON.stringify(stored)) {
      await logSealed(this.#services, stored);
      const unlogged = { ...gate, sealed: gate.sealed.slice(stored.sealed.length) };
      this.#known = await saveGate(this.#services, unlogged).catch((error) => {
        if (mayHaveLanded(error)) telling.mayBeTold();
        throw error;
      });
    } else if (wasKnown) {
      this.#known = undefined;
      return this.#tryUpdate(decide);
    } else {
      this.#known = stored;
    }
    telling.told();
    if (telling.hasFeedback && gate.hold) this.#newHold = gate.hold;
    return result;
  }
}
