import { isIndexed } from "../../migrations/index-old-triggers.ts";
import { DAY_MS, HOUR_MS } from "../../rules/durations.ts";
import { retentionMs } from "../../store/items.ts";
import { pageOverdueTriggers } from "../../store/overdue-triggers.ts";
import { inSpareCapacity } from "../../store/pacing.ts";
import { unlessRaceLost } from "../../store/races.ts";
import { tagRenewal } from "../../store/sweep-state.ts";
import { lacksTagRows } from "../../store/tag-rows.ts";
import { relistTrigger } from "../../store/triggers.ts";
import type { Duty } from "./duty.ts";

/** Renewing is left to the first hours of each UTC day, so that the other sweeps read nothing for it. */
const RENEWING_MS = 6 * HOUR_MS;

/** Nobody writes a trigger while it waits in a line, so after a retention period there its tags' rows would expire. */
export const renewTagRows: Duty = async ({ services, now, hasTime }) => {
  const today = Math.floor(now / DAY_MS);
  if (now % DAY_MS >= RENEWING_MS) return;
  let renewal = await tagRenewal.read(services);
  while (renewal.finishedOnDay !== today && hasTime() && (await isIndexed(services))) {
    const dueBy = now - retentionMs(services);
    const { triggers, cursor } = await pageOverdueTriggers(services, { dueBy, cursor: renewal.cursor });
    await inSpareCapacity(
      services,
      triggers.filter((trigger) => lacksTagRows(services, trigger)),
      (trigger) => unlessRaceLost(relistTrigger(services, trigger)),
    );
    const finishedOnDay = cursor ? undefined : today;
    renewal = await tagRenewal.save(services, { ...renewal, cursor, finishedOnDay });
  }
};
