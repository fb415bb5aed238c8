/** The API shows nothing of an erased trigger, so what it was is read from the writes that the table took. */
import type { World } from "../support/world.ts";

/** By id: the record that each erasure replaced, which is empty for an instance that was never stored. */
export function erasedIn(world: World) {
  const writes = world.calls
    .filter(({ input, tookEffectAt, error }) => input.Item?.pk.S.startsWith("T#") && tookEffectAt && !error)
    .sort((a, b) => a.tookEffectAt - b.tookEffectAt);
  const latest = new Map();
  const erased = new Map();
  for (const { input } of writes) {
    const record = JSON.parse(input.Item.doc.S);
    if (!record.isErased) latest.set(record.id, record);
    else if (!erased.has(record.id)) erased.set(record.id, latest.get(record.id) ?? {});
  }
  return erased;
}
