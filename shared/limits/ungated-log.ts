import { sortableTime } from "../model/stored.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import type { Tasks } from "../runtime/tasks.ts";
import { persevere } from "../store/races.ts";
import { type TagUngatedRow, writeUngatedRows } from "../store/ungated-rows.ts";
import { STILL_UNLIMITED, withUngated } from "./count-ungated.ts";
import { GateSession } from "./gate-session.ts";
import { newPermit, type Permit } from "./permit.ts";

/** Changes to rows are gathered for this long, unless nothing is left in flight. */
const GATHER_MS = 150;

/** Rows are folded into the tag's gate about this often, so that its first limit has only the last few to read. */
const ROWS_PER_FOLD = 500;

async function foldRows(services: Services, projectId: string, tag: string): Promise<void> {
  await new GateSession(services, projectId, tag).change(
    async (gate) => (await withUngated(services, gate, STILL_UNLIMITED)).gate,
  );
}

/** Records what is sent under tags with no limits, for the day they get one. No request waits for it. */
export class UngatedLog {
  readonly #services: Services;
  readonly #tasks: Tasks;
  readonly #onEnded: (row: TagUngatedRow) => void;
  readonly #changed = new Set<TagUngatedRow>();
  readonly #withEnds = new Set<TagUngatedRow>();
  #inFlight = 0;
  #isWriting = false;
  #isUrgent = false;
  #gathering?: AbortController;

  /** `onEnded` hears of each row that was stored with fewer requests in flight, in case its tag has a cap by now. */
  constructor(services: Services, tasks: Tasks, onEnded: (row: TagUngatedRow) => void) {
    this.#services = services;
    this.#tasks = tasks;
    this.#onEnded = onEnded;
  }

  /** Opens a batch: its attempts share one row for each tag. Take all its permits in the same tick. */
  openBatch(projectId: string): (tag: string, until: number, weight?: number) => Permit {
    const rows = new Map<string, TagUngatedRow>();
    return (tag, until, weight = 1) => {
      const row = rows.get(tag) ?? this.#newRow(projectId, tag);
      rows.set(tag, row);
      row.unsent += weight;
      row.inFlight++;
      row.until = Math.max(row.until, until);
      this.#inFlight++;
      this.#noteChange(row, true);
      return this.#permitIn(row, weight);
    };
  }

  #newRow(projectId: string, tag: string): TagUngatedRow {
    if (this.#services.random.fraction() < 1 / ROWS_PER_FOLD) {
      this.#tasks.spawn("Folding the use of a tag", () => foldRows(this.#services, projectId, tag));
    }
    const position = `${sortableTime(this.#services.clock.now())}#${randomToken(this.#services.random)}`;
    return { projectId, tag, position, unsent: 0, sent: 0, lastStartAt: 0, inFlight: 0, until: 0 };
  }

  #permitIn(row: TagUngatedRow, weight: number): Permit {
    return newPermit(
      { notBefore: 0, sendBy: Infinity, isRated: false, isHeld: () => false },
      {
        onStart: (at) => {
          row.unsent -= weight;
          row.sent += weight;
          row.lastStartAt = Math.max(row.lastStartAt, at);
          this.#noteChange(row, false);
        },
        onEnd: (hasStarted) => {
          if (!hasStarted) row.unsent -= weight;
          row.inFlight--;
          this.#withEnds.add(row);
          this.#noteChange(row, --this.#inFlight === 0);
        },
      },
    );
  }

  #noteChange(row: TagUngatedRow, isUrgent: boolean): void {
    this.#changed.add(row);
    this.#isUrgent ||= isUrgent;
    if (isUrgent) this.#gathering?.abort();
    if (this.#isWriting) return;
    this.#isWriting = true;
    this.#tasks.spawn("Recording the use of tags", () => this.#writeChanges());
  }

  async #writeChanges(): Promise<void> {
    try {
      while (this.#changed.size > 0) {
        this.#gathering = new AbortController();
        await (this.#isUrgent
          ? Promise.resolve()
          : this.#services.clock.sleep(GATHER_MS, this.#gathering.signal));
        this.#gathering = undefined;
        this.#isUrgent = false;
        const rows = [...this.#changed];
        const withEnds = [...this.#withEnds];
        this.#changed.clear();
        this.#withEnds.clear();
        await persevere(this.#services, () => writeUngatedRows(this.#services, rows));
        withEnds.forEach(this.#onEnded);
      }
    } finally {
      this.#isWriting = false;
    }
  }
}
