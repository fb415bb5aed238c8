import { readConfig } from "../projects/config.ts";
import type { Services } from "../runtime/services.ts";
import { STILL_UNLIMITED, withUngated } from "./count-ungated.ts";
import { GateSession } from "./gate-session.ts";
import { lookSoon } from "./request-look.ts";
import { limitsAt } from "./tag-limits.ts";

/** Makes the tag's present windows forget what has started so far, and lets its waiters have the room. */
export async function resetWindows(services: Services, projectId: string, tag: string): Promise<void> {
  const { windows } = limitsAt(await readConfig(services, projectId, [tag]), tag);
  await new GateSession(services, projectId, tag).change(async (stored) => {
    const { gate } = await withUngated(services, stored, STILL_UNLIMITED);
    const floors = Object.fromEntries(windows.map(({ lengthMs }) => [lengthMs, gate.total]));
    return { ...gate, recent: [], sealed: [], floors };
  });
  await lookSoon(services, projectId, [tag]);
}
