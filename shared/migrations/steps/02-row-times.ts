import type { Step } from "./step.ts";

/** In release 0.1, a row of a line had its due time only at the start of its key. */
export const rowTimes: Step = {
  format: 2,
  kind: "W",
  up: (row, { sortKey }) => ({ dueAt: Number.parseInt(sortKey, 10), ...row }),
};
