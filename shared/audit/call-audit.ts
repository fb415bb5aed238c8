import { isDeepStrictEqual } from "node:util";
import type { AuditAction, AuditEntry } from "../contract/audit.ts";
import { isRefusal } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import { perInstance, type Services } from "../runtime/services.ts";
import {
  type AuditRecord,
  deleteAuditRecord,
  entryIdOfCall,
  forgetEntryOfCall,
  readAuditRecord,
  saveAuditRecord,
} from "../store/audit-entries.ts";
import { followsDoubtfulWrite, retryRaces } from "../store/races.ts";

/** `from` and `to` are the subject as replies show it, so they hold no secret. */
export interface Change {
  action: AuditAction;
  subject: string | null;
  from?: object | null;
  to?: object | null;
}

export type Actor = Pick<AuditEntry, "keyId" | "keyName">;

/** Stands for a value that is a secret, or part of a request that may one day be erased. */
export const WITHHELD = "***";

const BOOKKEEPING = ["id", "projectId", "version", "createdAt", "updatedAt"];
const SEQUENCES = 4096;

/** Keeps the entries that one instance makes within a millisecond in their order. */
const entriesMade = perInstance(() => ({ count: 0 }));

function changesOf({ from, to }: Change): AuditEntry["changes"] {
  const [before, after]: Record<string, unknown>[] = [{ ...from }, { ...to }];
  const fields = Object.keys({ ...before, ...after }).filter((field) => !BOOKKEEPING.includes(field));
  return Object.fromEntries(
    fields
      .map((field) => [field, { from: before?.[field] ?? null, to: after?.[field] ?? null }] as const)
      .filter(([, change]) => change.to === WITHHELD || !isDeepStrictEqual(change.from, change.to)),
  );
}

/**
 * One call's entry in an audit log. It is written before the change, as unconfirmed, so that no crash leaves a change
 * without one. It is confirmed after the change, or taken back if the call certainly changed nothing.
 */
export class CallAudit {
  readonly #services: Services;
  readonly #log: string;
  readonly #actor: Actor;
  readonly #callName: () => string | undefined;
  #id?: string;
  #stored?: AuditRecord;
  #change?: Change;
  /** An earlier try of the call made the entry, and may have made the change. */
  #isRepeat = false;

  /** Tries of a call that have one `callName` share an entry. */
  constructor(services: Services, log: string, actor: Actor, callName = (): string | undefined => undefined) {
    this.#services = services;
    this.#log = log;
    this.#actor = actor;
    this.#callName = callName;
  }

  /** Await this before the first write. After a lost race, call it again with what is then to change. */
  async intend(change: Change): Promise<void> {
    this.#change = change;
    if (this.#id === undefined) await this.#open();
    if (!this.#isRepeat) await this.#save(change, true);
  }

  /** Adds what only the result shows. */
  amend(learnt: Partial<Change>): void {
    this.#change &&= { ...this.#change, ...learnt };
  }

  /** For a call that turned out to have nothing to do. */
  withdraw(): void {
    this.#change = undefined;
  }

  /** Runs the call. A failure to settle the entry leaves it unconfirmed, and is no failure of the call. */
  async around<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      const result = await work();
      await this.#settle().catch(() => undefined);
      return result;
    } catch (error) {
      if (isRefusal(error) && !followsDoubtfulWrite(error)) {
        this.withdraw();
        await this.#settle().catch(() => undefined);
      }
      throw error;
    }
  }

  async #open(): Promise<void> {
    const services = this.#services;
    const id = newId(services.clock.now(), services.random, entriesMade(services).count++ % SEQUENCES);
    const name = this.#callName();
    this.#id =
      name === undefined
        ? id
        : await retryRaces(services, () => entryIdOfCall(services, this.#log, name, id));
    if (this.#id === id) return;
    this.#stored = await readAuditRecord(services, this.#log, this.#id);
    this.#isRepeat = this.#stored !== undefined;
  }

  async #settle(): Promise<void> {
    if (!this.#stored?.unconfirmed) return;
    if (this.#change) return this.#save(this.#change, undefined);
    if (this.#isRepeat) return;
    await deleteAuditRecord(this.#services, this.#log, this.#stored);
    // An id holds its entry's time, so a later try must not take this one's.
    const name = this.#callName();
    if (name !== undefined) await forgetEntryOfCall(this.#services, this.#log, name);
  }

  #save(change: Change, unconfirmed: true | undefined): Promise<void> {
    const { action, subject } = change;
    const id = this.#id ?? "";
    return retryRaces(this.#services, async (isRepeat) => {
      if (isRepeat) this.#stored = await readAuditRecord(this.#services, this.#log, id);
      const record = { id, ...this.#actor, action, subject, changes: changesOf(change), unconfirmed };
      this.#stored = await saveAuditRecord(this.#services, this.#log, {
        ...record,
        version: this.#stored?.version,
      });
    });
  }
}

/** For what `duecall project` does, which no API key is behind. */
export function auditWithoutKey<Result>(
  services: Services,
  log: string,
  change: Change,
  work: () => Promise<Result>,
): Promise<Result> {
  const audit = new CallAudit(services, log, { keyId: null, keyName: "AWS credentials" });
  return audit.around(async () => {
    await audit.intend(change);
    return work();
  });
}
