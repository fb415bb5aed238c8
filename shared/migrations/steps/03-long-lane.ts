import type { Step } from "./step.ts";

/**
 * A task of an earlier release can't read today's wake-ups, so its lease must not keep another from starting.
 * Once that one has the lease, the old task can't renew it: it finishes its attempts and takes no more.
 */
export const longLane: Step = {
  format: 2,
  kind: "long-lane",
  up: (lease) => ({ ...lease, until: 0 }),
};
