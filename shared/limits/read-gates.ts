import { emptyGate, type Gate } from "../model/gate.ts";
import type { Services } from "../runtime/services.ts";
import { readStoredGates } from "../store/gates.ts";

/** In the order of the tags. A tag that never had a gate gets an empty one. */
export function readGates(services: Services, projectId: string, tags: string[]): Promise<Gate[]> {
  return readStoredGates(services, projectId, tags);
}

export async function readGate(services: Services, projectId: string, tag: string): Promise<Gate> {
  const [gate = emptyGate(projectId, tag)] = await readGates(services, projectId, [tag]);
  return gate;
}
