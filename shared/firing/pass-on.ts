import { firstExpiredMoment, type PendingRecord } from "../model/trigger.ts";
import type { DueTrigger } from "../waiting/executor.ts";
import { sendToLongLane, TASK_START_MS } from "../wake-ups/long-lane.ts";
import { wakeUpsOf } from "../wake-ups/wake.ts";
import type { Invocation } from "./invocation.ts";
import { settle } from "./record-ending.ts";

/** A timeout is never shortened to fit: the trigger goes to an executor that has the time. Returns the others. */
export function passOnTooLong(invocation: Invocation, applicants: DueTrigger[]): DueTrigger[] {
  const long: PendingRecord[] = [];
  const kept = applicants.filter(({ trigger, settings }) => {
    const lane = invocation.laneFor(settings.timeoutSeconds);
    if (lane === "lambda") invocation.wake(trigger);
    if (lane === "long") long.push(trigger);
    return lane === undefined;
  });
  if (long.length > 0)
    invocation.tasks.spawn("Passing triggers to the long lane", () =>
      sendToLongLane(invocation.services, wakeUpsOf(long)),
    );
  for (const trigger of long) {
    // Nobody else looks at it until the task is up.
    const expiredAt = firstExpiredMoment(trigger) ?? Infinity;
    if (
      expiredAt > invocation.services.clock.now() + TASK_START_MS ||
      invocation.laneFor(TASK_START_MS / 1000)
    )
      continue;
    invocation.tasks.spawn("Expiring a trigger", () => settle(invocation, expiredAt, trigger));
  }
  return kept;
}
