import { SECOND_MS, startOfSecond } from "../rules/durations.ts";
import { INDEX_LAG_MS, WORKER_LEASE_MS } from "../rules/timings/wake-ups.ts";
import { sleepUntil } from "../runtime/clock.ts";
import type { Services } from "../runtime/services.ts";
import { tablePace } from "../store/pacing.ts";
import { catchUpWakeUp } from "../wake-ups/bursts.ts";
import type { WakeUpOf } from "../wake-ups/message.ts";
import { sendWakeUps } from "../wake-ups/wake.ts";
import { CatchUpPace } from "./catch-up-pace.ts";
import { RangeReader } from "./range-reader.ts";
import { workAlone } from "./work-alone.ts";

/** Of the catch-ups that are stalled, this share gives up its executor in each round, so that the others get on. */
const STANDS_ASIDE_SHARE = 0.25;

/** Hands out a project's burst from the due index, a round each second, as fast as it is being started. */
export function catchUp(
  services: Services,
  asked: WakeUpOf<"catch-up">,
  remainingMs: () => number,
): Promise<void> {
  const { clock } = services;
  const { projectId } = asked;
  const reader = new RangeReader(services, projectId);
  const pacer = new CatchUpPace(services, projectId, asked.pace ?? tablePace(services));
  let roundAt = clock.now();
  return workAlone(services, asked, remainingMs, {
    name: projectId,
    async step(range, isOutOfTime) {
      if (isOutOfTime) return catchUpWakeUp(projectId, range, Math.ceil(pacer.pace));
      // If nothing starts, catch-ups may have taken the very executors that their triggers need.
      if (pacer.isStalled && services.random.fraction() < STANDS_ASIDE_SHARE)
        return { ...catchUpWakeUp(projectId, range, asked.pace), at: clock.now() + WORKER_LEASE_MS };

      await pacer.readBack(roundAt);
      const triggers = pacer.room > 0 ? await reader.take(pacer.room, range) : [];
      await sendWakeUps(
        services,
        triggers.map(({ id, at }) => ({ kind: "triggers", projectId, at, ids: [id], via: "catch-up" })),
      );
      pacer.handedOut(triggers, clock.now());
      if (pacer.isIdle && roundAt > range.through + INDEX_LAG_MS.forCatchUp) return "done";
      await reader.readAhead(pacer.pace);
      roundAt = startOfSecond(clock.now()) + SECOND_MS;
      await sleepUntil(clock, roundAt);
      return "goes on";
    },
  });
}
