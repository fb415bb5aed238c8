import { MINUTE, SECOND, type World } from "../support/world.ts";

/** A lost wake-up waits for the index and for two sweeps at worst. */
export const REPAIR_MS = 3 * MINUTE;

/** Sleeps in growing steps, because a cron that is alive costs a send for every second that it runs on. */
export async function waitFor(
  world: World,
  withinMs: number,
  condition: () => unknown,
  longestStepMs = Infinity,
) {
  const startedAt = world.now();
  while (!(await condition())) {
    const waitedMs = world.now() - startedAt;
    if (waitedMs > withinMs) return false;
    await world.clock.sleep(Math.min(SECOND + waitedMs / 4, longestStepMs));
  }
  return true;
}
