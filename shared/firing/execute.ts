import { sleepUntil } from "../runtime/clock.ts";
import { groupBy } from "../runtime/collections.ts";
import type { Services } from "../runtime/services.ts";
import type { Sender } from "../sending/sender.ts";
import { persevere } from "../store/races.ts";
import { readTriggers } from "../store/triggers.ts";
import type { WakeUp } from "../wake-ups/message.ts";
import { announcePolicies } from "./announce.ts";
import { attend } from "./attend.ts";
import { help } from "./help.ts";
import { Run } from "./run.ts";

/** One executor run: does what the wake-ups call for, and returns when nothing of it is left running. */
export async function execute(
  services: Services,
  wakeUps: WakeUp[],
  sender: Sender,
  remainingMs: () => number,
): Promise<void> {
  const run = new Run(services, sender, remainingMs);
  const work = wakeUps.filter((wakeUp) => wakeUp.kind !== "warm-up");
  for (const [projectId, ofProject] of groupBy(work, (wakeUp) => wakeUp.projectId)) {
    const ids = [...new Set(ofProject.flatMap((wakeUp) => (wakeUp.kind === "triggers" ? wakeUp.ids : [])))];
    run.tasks.spawn("Reading triggers", async () => {
      attend(run, await persevere(services, () => readTriggers(services, projectId, ids)));
    });
    if (ofProject.some(({ kind }) => kind === "policies")) {
      run.tasks.spawn("Announcing policies", () =>
        persevere(services, () => announcePolicies(run, projectId)),
      );
    }
    for (const wakeUp of ofProject) {
      if (wakeUp.kind === "handover") run.tasks.spawn("Helping a drainer", () => help(run, wakeUp));
      if (wakeUp.kind !== "gate") continue;
      run.tasks.spawn("Waking a gate", async () => {
        await sleepUntil(services.clock, wakeUp.at);
        run.keeperOf(projectId, wakeUp.tag).wakeFor(wakeUp.at);
      });
    }
  }
  await run.finish();
}
