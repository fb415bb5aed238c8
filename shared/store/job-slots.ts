import type { Gate } from "../model/gate.ts";
import { DAY_MS } from "../rules/durations.ts";
import type { Services } from "../runtime/services.ts";
import { deleteItems, filterStored, putItems } from "./batches.ts";
import { soleItem, toItem, ttlAt } from "./items.ts";

/** The changes to a gate's count of jobs that the gate no longer lists itself. Each is `+` or `-`, and a slot's id. */

const keyOf = ({ projectId, tag }: Gate, change: string) => soleItem(`J#${projectId}#${tag}#${change}`);

export function readLoggedChanges(services: Services, gate: Gate, changes: string[]): Promise<string[]> {
  return filterStored(services, changes, (change) => keyOf(gate, change));
}

/** A `+` stays for as long as its job runs. The `-` that replaces it only has to outlast a slow executor. */
export async function logChanges(services: Services, gate: Gate, changes: string[]): Promise<void> {
  const undone = changes.flatMap((change) => (change.startsWith("-") ? `+${change.slice(1)}` : []));
  const ttl = ttlAt(services.clock.now() + DAY_MS);
  const items = changes
    .filter((change) => !undone.includes(change))
    .map((change) => toItem(keyOf(gate, change), {}, change.startsWith("-") ? { ttl } : {}));
  await putItems(services, items);
  await deleteItems(
    services,
    undone.filter((change) => !changes.includes(change)).map((change) => keyOf(gate, change)),
  );
}
