import { SWEEP_AHEAD_MS } from "../../rules/timings/wake-ups.ts";
import { type Duty, wakeAllIn } from "./duty.ts";

/** Running attempts and resting gates, for which no wake-up was sent because someone is expected back first. */
export const wakeLeases: Duty = (sweep) =>
  wakeAllIn(sweep, { section: "leases", through: sweep.now + SWEEP_AHEAD_MS }, sweep.state.cursors, "sweep");
