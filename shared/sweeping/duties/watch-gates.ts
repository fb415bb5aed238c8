import { LOST_AFTER_MS } from "../../rules/timings/wake-ups.ts";
import { allFinished } from "../../runtime/concurrency.ts";
import { readOldestWaitingAt } from "../../store/gates.ts";
import { type Duty, wakeAllIn } from "./duty.ts";

/** Wakes gates and changes of policy whose wake-ups were lost, and reports the longest wait at any gate. */
export const watchGates: Duty = async (sweep) => {
  const { services, now, state } = sweep;
  const [oldestAt = now] = await allFinished([
    readOldestWaitingAt(services),
    wakeAllIn(sweep, { section: "gates", through: now - LOST_AFTER_MS.gate }, state.cursors),
  ]);
  services.metrics.record("OldestWaiting", Math.max(0, Math.round((now - oldestAt) / 1000)));
};
