import { readDue } from "../../store/due-index.ts";
import { sendWakeUps } from "../../wake-ups/wake.ts";
import type { Duty } from "./duty.ts";

/** With nothing to clean up it still sends a wake-up, since two cold starts in a row can take longer than a lead. */
export const wakeCleanup: Duty = async ({ services, now }) => {
  const { entries } = await readDue(services, { section: "cleanup", through: now, entriesPerShard: 1 });
  await sendWakeUps(services, [{ kind: entries.length > 0 ? "cleanup" : "warm-up", at: now }]);
};
