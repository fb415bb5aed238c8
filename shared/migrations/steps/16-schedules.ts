import type { Step } from "./step.ts";

interface OldTrigger {
  cron?: string;
  pending?: { at: number };
  missedBeforeEdit?: { lastAt: number };
}

/** A cron was the only kind of schedule. And an executor of 0.1 ticked past missed runs without clearing them. */
export const schedules: Step = {
  format: 2,
  kind: "T",
  up({ cron, missedBeforeEdit: missed, ...trigger }: OldTrigger) {
    if (cron === undefined) return trigger;
    const isAhead = missed && missed.lastAt > (trigger.pending?.at ?? 0);
    return { ...trigger, schedule: `cron(${cron})`, ...(isAhead && { missedBeforeEdit: missed }) };
  },
};
