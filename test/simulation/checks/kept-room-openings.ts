/** For the check of punctuality: when a gate can have stopped keeping its room for a waiter that needs several. */
import type { Evidence } from "../evidence.ts";

export function* keptRoomOpenings({ world, history, erased, operations }: Evidence, tag: string) {
  const waitsHere = (version) =>
    version?.record.place?.line.length > 1 && version.record.place.line.includes(tag);
  const waiters = [...history].filter(([, versions]) => versions.some(waitsHere));
  if (waiters.length === 0) return;
  for (const [id, versions] of waiters) {
    yield* versions.filter((_, index) => waitsHere(versions[index - 1])).map(({ writtenAt }) => writtenAt);
    if (erased.has(id))
      yield* operations.filter(({ kind }) => kind.startsWith("erase")).map(({ endedAt }) => endedAt - 100);
  }
  const gateWrites = world.calls.filter(({ input }) => input.Item?.pk.S === `G#${world.projectId}#${tag}`);
  for (const { rank, until } of gateWrites.flatMap(({ input }) => JSON.parse(input.Item.doc.S).kept ?? [])) {
    const stillWaits = ([, versions]) => {
      const version = versions.findLast(({ writtenAt }) => writtenAt < until);
      return waitsHere(version) && version.record.place.position.startsWith(rank);
    };
    if (waiters.some(stillWaits)) yield until;
  }
}
