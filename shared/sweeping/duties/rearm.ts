import { isIndexed } from "../../migrations/index-old-triggers.ts";
import { LOST_AFTER_MS } from "../../rules/timings/wake-ups.ts";
import { allFinished } from "../../runtime/concurrency.ts";
import { isFinished } from "../../store/due-index.ts";
import { pageOverdueTriggers } from "../../store/overdue-triggers.ts";
import type { Rearm } from "../../store/sweep-state.ts";
import { sendWakeUps } from "../../wake-ups/wake.ts";
import { type Duty, type Sweep, wakeAllIn } from "./duty.ts";

/**
 * A waiter is not in the due index, so a rearm finds it in its project's pending triggers. The executor that is
 * woken for it makes sure that its row and its gate's backlog are there. Moves the rearm's cursor as it goes.
 */
async function rearmWaiters({ services, hasTime }: Sweep, rearm: Rearm): Promise<void> {
  if (rearm.waiters === null || !(await isIndexed(services))) return;
  while (rearm.waiters !== null && hasTime()) {
    const at = services.clock.now();
    const { triggers, cursor } = await pageOverdueTriggers(services, {
      dueBy: rearm.since,
      cursor: rearm.waiters,
    });
    await sendWakeUps(
      services,
      triggers.flatMap(({ projectId, id, place }) =>
        place ? [{ kind: "triggers", projectId, at, ids: [id], via: "rearm" }] : [],
      ),
    );
    rearm.waiters = cursor ?? null;
  }
}

/** When asked to, wakes all that is not yet overdue. Leases need nothing: every sweep looks ahead for those. */
export const rearmAll: Duty = async (sweep) => {
  const { rearm } = sweep.state;
  if (!rearm) return;
  const ranges = [
    { section: "triggers", since: rearm.since - LOST_AFTER_MS.trigger + 1 },
    { section: "gates", since: rearm.since - LOST_AFTER_MS.gate + 1 },
  ] as const;
  await allFinished([
    ...ranges.map((range) => wakeAllIn(sweep, range, rearm.cursors)),
    rearmWaiters(sweep, rearm),
  ]);
  if (rearm.waiters === null && ranges.every((range) => isFinished(range, rearm.cursors)))
    sweep.state.rearm = undefined;
};
