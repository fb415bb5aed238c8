import { LOST_AFTER_MS } from "../../rules/timings/wake-ups.ts";
import { groupBy } from "../../runtime/collections.ts";
import { mapConcurrently } from "../../runtime/concurrency.ts";
import { readCatchUp } from "../../store/catch-ups.ts";
import { triggersIn } from "../../store/due-index.ts";
import { FoundTriggers, isWithin } from "../../wake-ups/bursts.ts";
import { sendWakeUps } from "../../wake-ups/wake.ts";
import { type Duty, pagesOf } from "./duty.ts";

const PROJECTS_AT_ONCE = 16;

/** What a catch-up covers is only behind, and is left alone. Other overdue triggers have lost their wake-ups. */
export const wakeOverdue: Duty = async (sweep) => {
  const { services, now, state } = sweep;
  const found = new FoundTriggers(services);
  const range = { section: "triggers", through: now - LOST_AFTER_MS.trigger } as const;
  let overdue = 0;
  for await (const entries of pagesOf(sweep, range, state.cursors)) {
    overdue += entries.length;
    const byProject = [...groupBy(triggersIn(entries), ({ projectId }) => projectId)];
    await mapConcurrently(byProject, PROJECTS_AT_ONCE, async ([projectId, triggers]) => {
      const catchUp = await readCatchUp(services, projectId);
      const covered = catchUp && catchUp.until > services.clock.now() ? catchUp : undefined;
      const lost = triggers.filter(({ at }) => !isWithin(covered, { since: at, through: at }));
      if (lost.length > 0) services.log.warn("Overdue triggers woken", { projectId, overdue: lost.length });
      for (const trigger of lost) found.add(trigger);
    });
    await sendWakeUps(services, found.takeWakeUps("sweep"));
  }
  services.metrics.record("Overdue", overdue);
};
