import { receipts } from "./01-receipts.ts";
import { rowTimes } from "./02-row-times.ts";
import { longLane } from "./03-long-lane.ts";
import { followUps } from "./04-follow-ups.ts";
import { callbackTurn } from "./05-callback-turn.ts";
import { sharedGates } from "./06-shared-gates.ts";
import { schedules } from "./16-schedules.ts";
import { skippedInAlerts } from "./18-skipped-in-alerts.ts";
import type { Step } from "./step.ts";

/** In the order in which they are applied. A step that has been released never changes. */
export const STEPS: Step[] = [
  // Format 2, of release 0.3.
  receipts,
  rowTimes,
  longLane,
  followUps,
  callbackTurn,
  sharedGates,
  schedules,
  skippedInAlerts,
];
