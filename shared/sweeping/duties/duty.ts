import type { Services } from "../../runtime/services.ts";
import {
  type Cursors,
  type DueEntry,
  isFinished,
  type Pass,
  readDue,
  subjectOf,
} from "../../store/due-index.ts";
import type { SweepState } from "../../store/sweep-state.ts";
import type { WakeUp } from "../../wake-ups/message.ts";
import { sendWakeUps } from "../../wake-ups/wake.ts";

export interface Sweep {
  services: Services;
  now: number;
  hasTime(): boolean;
  /** A duty moves its own cursors here, and the next sweep goes on from them. */
  state: SweepState;
}

/** One of the sweeper's jobs. It stops when the sweep has no more time, and two sweeps may be doing it at once. */
export type Duty = (sweep: Sweep) => Promise<unknown>;

type Range = Omit<Pass, "entriesPerShard">;

/** Yields page after page of the due index, and moves the cursors past each one that has been dealt with. */
export async function* pagesOf(sweep: Sweep, range: Range, cursors: Cursors): AsyncGenerator<DueEntry[]> {
  while (!isFinished(range, cursors) && sweep.hasTime()) {
    const page = await readDue(sweep.services, { ...range, entriesPerShard: 100 }, cursors);
    yield page.entries;
    Object.assign(cursors, page.cursors);
  }
}

export async function wakeAllIn(sweep: Sweep, range: Range, cursors: Cursors, via?: "sweep"): Promise<void> {
  const wakeUpOf = (entry: DueEntry): WakeUp => {
    const subject = { ...subjectOf(entry), at: entry.dueAt };
    const { projectId, at } = subject;
    return subject.kind === "trigger" ? { kind: "triggers", projectId, at, ids: [subject.id], via } : subject;
  };
  for await (const entries of pagesOf(sweep, range, cursors))
    await sendWakeUps(sweep.services, entries.map(wakeUpOf));
}
