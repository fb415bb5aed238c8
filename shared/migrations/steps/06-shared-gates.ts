import type { Step } from "./step.ts";

/** Who looks at the gate next. */
interface Turns {
  drainer?: { id: string; until: number };
  armedFor?: number;
  backupAt?: number;
}

export interface SharedGate {
  leases: { until: number }[];
  backlog?: Turns & { episode: string };
  hold?: { reason: string };
  jobs?: object;
  weighing?: object;
  unheardUntil?: number;
  /** What `down` replaced. Release 0.2 keeps the fields that it doesn't know. */
  hidden?: { lastEnd: number; episode?: string; turns: Turns };
}

const lastEndOf = ({ leases }: SharedGate): number =>
  Math.max(0, ...leases.map(({ until }) => Math.ceil(until)));

/** Whether executors of release 0.2 may have slots there, and would judge the gate rightly. */
export function isShared({ unheardUntil, jobs, weighing, hold }: Partial<SharedGate>): boolean {
  return unheardUntil !== undefined && !jobs && !weighing && hold?.reason !== "410";
}

/**
 * An executor of release 0.2 must be able to free its slots after a deploy, or a capped tag would stand still until
 * their timeout. It can't read the waiters that follow, so it is shown a gate that another executor is draining:
 * it then only reports. Since it wakes nobody, this release polls the gate until those slots are gone.
 */
export const sharedGates: Step = {
  format: 2,
  kind: "G",
  up({ hidden, ...gate }: SharedGate) {
    const { backlog } = gate;
    const lastEnd = lastEndOf(gate);
    const unheardUntil = lastEnd > (hidden?.lastEnd ?? 0) ? lastEnd : gate.unheardUntil;
    if (!backlog || unheardUntil === undefined) return { ...gate, unheardUntil };
    const takenOver: Turns = { drainer: undefined, armedFor: undefined, backupAt: 1 };
    const turns =
      hidden?.episode === backlog.episode
        ? { ...takenOver, backupAt: undefined, ...hidden.turns }
        : takenOver;
    return { ...gate, unheardUntil, backlog: { ...backlog, ...turns } };
  },
  down(gate: SharedGate) {
    const { drainer, armedFor, backupAt, episode } = gate.backlog ?? {};
    const hidden = { lastEnd: lastEndOf(gate), episode, turns: { drainer, armedFor, backupAt } };
    const drained = { drainer: { id: "new", until: gate.unheardUntil }, backupAt: armedFor ?? backupAt };
    return { ...gate, hidden, backlog: gate.backlog && { ...gate.backlog, ...drained } };
  },
};
