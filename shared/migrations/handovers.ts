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

/** Puts the waiters back in line with `rejoin`. Returns the tag of their gate, which then needs a look. */
export async function dissolveHandover(
  services: Services,
  { projectId, id }: { projectId: string; id: string },
  rejoin: (triggers: PendingRecord[]) => Promise<void>,
): Promise<string | undefined> {
  const key = soleItem(`O#${projectId}#${id}`);
  const handover = await readRecord<Handover>(services, key);
  if (!handover) return undefined;
  const ids = handover.rows.map(([position]) => position.split("#")[1] ?? "");
  await rejoin((await readTriggers(services, projectId, ids)).filter(isPending));
  await dismissDrainer(services, projectId, handover.tag);
  await deleteItems(services, [key]);
  return handover.tag;
}
