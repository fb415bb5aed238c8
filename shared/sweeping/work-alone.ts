import { WORKER_LEASE_MS, WORKER_WRAP_UP_MS } from "../rules/timings/wake-ups.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { deleteCatchUp, readCatchUp, saveCatchUp } from "../store/catch-ups.ts";
import { persevere, unlessRaceLost } from "../store/races.ts";
import { type DueRange, isWithin, widened } from "../wake-ups/bursts.ts";
import type { WakeUp } from "../wake-ups/message.ts";
import { sendWakeUps } from "../wake-ups/wake.ts";

/** Work on a range of due times that one executor does at a time. Others that are woken for it only widen the range. */
export interface RangeWork {
  name: string;
  /** Takes a few seconds at most. Returns a wake-up to leave the rest to it. */
  step(range: DueRange, isOutOfTime: boolean): Promise<"goes on" | "done" | WakeUp>;
}

/** If the executor dies, its lease runs out, and the sweeper finds the work overdue and wakes another. */
export async function workAlone(
  services: Services,
  asked: DueRange,
  remainingMs: () => number,
  { name, step }: RangeWork,
): Promise<void> {
  const self = randomToken(services.random);
  for (;;) {
    const record = await persevere(services, async () => {
      const stored = await readCatchUp(services, name);
      const now = services.clock.now();
      const isLeased = stored && stored.until - now > (stored.holder === self ? WORKER_LEASE_MS / 2 : 0);
      if (isLeased && isWithin(stored, asked)) return stored;
      const lease = isLeased ? stored : { ...stored, holder: self, until: now + WORKER_LEASE_MS };
      return saveCatchUp(services, name, { ...lease, ...widened(stored, asked) });
    });
    if (record.holder !== self) return;
    const outcome = await step(record, remainingMs() < WORKER_WRAP_UP_MS);
    if (typeof outcome === "object") {
      await persevere(services, () => unlessRaceLost(saveCatchUp(services, name, { ...record, until: 0 })));
      return sendWakeUps(services, [outcome]);
    }
    // The delete fails if someone has widened the range meanwhile.
    if (outcome === "done" && (await unlessRaceLost(deleteCatchUp(services, name, record).then(() => true))))
      return;
  }
}
