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
  const gates = world.calls
    .filter(
      ({ input, tookEffectAt, error }) =>
        input.Item?.pk.S === `G#${world.projectId}#${tag}` && tookEffectAt && !error,
    )
    .map(({ input, tookEffectAt }) => ({ writtenAt: tookEffectAt, kept: JSON.parse(input.Item.doc.S).kept }));
  for (const [index, { kept }] of gates.entries()) {
    const next = gates[index + 1];
    if (!kept || (next?.kept?.rank === kept.rank && next.writtenAt < kept.until)) continue;
    // Before its time, the waiter may take the room and give it back, as an older one is first at another gate.
    const endsAt = Math.min(kept.until, next?.writtenAt ?? Infinity);
    const stillWaits = ([, versions]) => {
      const version = versions.findLast(({ writtenAt }) => writtenAt < endsAt);
      return waitsHere(version) && version.record.place.position.startsWith(kept.rank);
    };
    if (waiters.some(stillWaits)) yield endsAt;
  }
}
