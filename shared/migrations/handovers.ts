import { isPending, type PendingRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { deleteItems } from "../store/batches.ts";
import { readGates, saveGate } from "../store/gates.ts";
import { readRecord, soleItem } from "../store/items.ts";
import { retryRaces } from "../store/races.ts";
import { readTriggers } from "../store/triggers.ts";

/** Release 0.1 could take waiters out of their line into a handover: an item with a wake-up and a `due` entry. */
interface Handover {
  tag: string;
  rows: [position: string, turn: number][];
}

/** Its drainer sends nothing until a helper has come for the handover, and none will. */
function dismissDrainer(services: Services, projectId: string, tag: string): Promise<void> {
  return retryRaces(services, async () => {
    const [gate] = await readGates(services, projectId, [tag]);
    if (gate?.backlog?.state.name !== "draining") return;
    const state = { name: "resting", at: services.clock.now() } as const;
    await saveGate(services, { ...gate, backlog: { ...gate.backlog, state } });
  });
}

/** Puts the waiters of any handovers among the wake-ups back in line with `rejoin`. Their gates then need a look. */
export async function dissolveHandovers(
  services: Services,
  wakeUps: { kind: string; projectId: string; id?: string }[],
  rejoin: (triggers: PendingRecord[]) => Promise<void>,
  look: (projectId: string, tag: string) => void,
): Promise<void> {
  for (const { projectId, id } of wakeUps.filter(({ kind }) => kind === "handover")) {
    const key = soleItem(`O#${projectId}#${id}`);
    const handover = await readRecord<Handover>(services, key);
    if (!handover) continue;
    const ids = handover.rows.map(([position]) => position.split("#")[1] ?? "");
    await rejoin((await readTriggers(services, projectId, ids)).filter(isPending));
    await dismissDrainer(services, projectId, handover.tag);
    await deleteItems(services, [key]);
    look(projectId, handover.tag);
  }
}
