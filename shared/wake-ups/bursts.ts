import { sum } from "../runtime/collections.ts";
import type { Services } from "../runtime/services.ts";
import type { DueTriggerEntry } from "../store/due-index.ts";
import { tablePace } from "../store/pacing.ts";
import { TRIGGERS_PER_MESSAGE, type WakeUp, type WakeUpOf } from "./message.ts";

const LATE_MS = 5000;

/** The pace for each of several bursts: an equal share, and what the small ones leave goes to the large ones. */
function fairPace(pace: number, counts: number[]): number {
  const ascending = counts.toSorted((a, b) => a - b);
  let left = pace;
  for (const [at, count] of ascending.entries()) {
    const share = left / (ascending.length - at);
    if (count >= share) return Math.ceil(share);
    left -= count;
  }
  return pace;
}

export interface DueRange {
  since: number;
  through: number;
}

export function isWithin(range: DueRange | undefined, { since, through }: DueRange): boolean {
  return range !== undefined && range.since <= since && through <= range.through;
}

export function widened(range: DueRange | undefined, { since, through }: DueRange): DueRange {
  return {
    since: Math.min(since, range?.since ?? since),
    through: Math.max(through, range?.through ?? through),
  };
}

export function catchUpWakeUp(projectId: string, range: DueRange, pace?: number): WakeUpOf<"catch-up"> {
  return { kind: "catch-up", projectId, at: range.since, since: range.since, through: range.through, pace };
}

/**
 * Triggers that were found in the due index, and are to be woken together. If the table cannot take them all in a
 * second, each project with more than one message of them gets a catch-up, and a share of the table's pace.
 */
export class FoundTriggers {
  readonly #pace: number;
  readonly #lots = new Map<string, { count: number; range?: DueRange; triggers: DueTriggerEntry[] }>();

  constructor(services: Services) {
    this.#pace = tablePace(services);
  }

  add(trigger: DueTriggerEntry): void {
    const lot = this.#lots.get(trigger.projectId) ?? { count: 0, triggers: [] };
    this.#lots.set(trigger.projectId, lot);
    lot.range = widened(lot.range, { since: trigger.at, through: trigger.at });
    if (++lot.count <= Math.max(this.#pace, TRIGGERS_PER_MESSAGE)) lot.triggers.push(trigger);
  }

  /** For those that were added since it was last asked. The earlier ones still count. */
  takeWakeUps(via: "span" | "sweep"): WakeUp[] {
    const counts = [...this.#lots.values()].map(({ count }) => count);
    const mostWoken = sum(counts) > this.#pace ? TRIGGERS_PER_MESSAGE : Infinity;
    const share = fairPace(
      this.#pace,
      counts.filter((count) => count > mostWoken),
    );
    return [...this.#lots].flatMap(([projectId, { count, range, triggers }]): WakeUp[] => {
      this.#lots.set(projectId, { count, triggers: [] });
      if (range && count > mostWoken) return [catchUpWakeUp(projectId, range, share)];
      return triggers.map(({ id, at }) => ({ kind: "triggers", projectId, at, ids: [id], via }));
    });
  }
}

/**
 * For the dispatcher: of each project it lets through in one second what the table takes, and leaves the rest to a
 * catch-up. Each instance counts alone, so that no call to the table stands in a wake-up's way.
 */
export function burstFilter(services: Services): (wakeUps: WakeUp[]) => WakeUp[] {
  const projects = new Map<string, { count: number; asked?: DueRange }>();
  let countingSince = 0;
  return (wakeUps) => {
    const now = services.clock.now();
    if (now - countingSince >= 1000) {
      countingSince = now;
      projects.clear();
    }
    const catchUps = new Map<string, WakeUp>();
    const passing = wakeUps.filter((wakeUp) => {
      if (wakeUp.kind !== "triggers" || (wakeUp.via !== undefined && wakeUp.via !== "span")) return true;
      const { projectId, at, ids } = wakeUp;
      const project = projects.get(projectId) ?? { count: 0 };
      projects.set(projectId, project);
      if (project.count + ids.length <= tablePace(services)) {
        // Late ones come from a queue that has piled up, where lone triggers would take an executor for every ten.
        project.count += now - at > LATE_MS ? TRIGGERS_PER_MESSAGE : ids.length;
        return true;
      }
      const range = { since: at, through: at };
      if (!isWithin(project.asked, range)) {
        project.asked = widened(project.asked, range);
        catchUps.set(projectId, catchUpWakeUp(projectId, project.asked));
      }
      return false;
    });
    return [...passing, ...catchUps.values()];
  };
}
