import { awaitsOnlyErasure } from "../model/erasure.ts";
import { sleepUntil } from "../runtime/clock.ts";
import type { Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { deleteIfOwnerless } from "../store/cleanup.ts";
import { type Cursors, type DueEntry, isFinished, readDue, subjectOf } from "../store/due-index.ts";
import { inSpareCapacity } from "../store/pacing.ts";
import { persevere, retryRaces } from "../store/races.ts";
import { readTrigger } from "../store/triggers.ts";
import { finishErasure } from "../triggers/finish-erasure.ts";
import type { WakeUpOf } from "../wake-ups/message.ts";
import { workAlone } from "./work-alone.ts";

/** At the slowest pace, a page of all shards still takes under half a lease. */
const ENTRIES_PER_SHARD = 40;

async function remove(services: Services, entry: DueEntry): Promise<void> {
  const subject = subjectOf(entry);
  if (subject.kind !== "trigger") return deleteIfOwnerless(services, entry);
  const blank = await readTrigger(services, subject);
  if (blank && awaitsOnlyErasure(blank)) await finishErasure(services, blank);
}

/** Removes what is left of erased triggers, and custom keys and large bodies whose trigger is gone, oldest first. */
export async function cleanUp(
  services: Services,
  { at }: WakeUpOf<"cleanup">,
  remainingMs: () => number,
): Promise<void> {
  let pass = { section: "cleanup" as const, through: at, entriesPerShard: ENTRIES_PER_SHARD };
  let cursors: Cursors = {};
  await sleepUntil(services.clock, at);
  await workAlone(services, { since: 0, through: at }, remainingMs, {
    name: "cleanup",
    async step({ through }, isOutOfTime) {
      if (isOutOfTime) return { kind: "cleanup", at: through };
      if (isFinished(pass, cursors)) [pass, cursors] = [{ ...pass, through }, {}];
      const page = await persevere(services, () => readDue(services, pass, cursors));
      await inSpareCapacity(services, page.entries, (entry) =>
        retryRaces(services, () => remove(services, entry)).catch((error) =>
          services.log.error("Cleanup left to the next sweep", errorFields(error)),
        ),
      );
      Object.assign(cursors, page.cursors);
      return isFinished(pass, cursors) && pass.through === through ? "done" : "goes on";
    },
  });
}
