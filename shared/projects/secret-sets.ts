import { decodeCursor, encodeCursor, type Page } from "../contract/paging.ts";
import type { SecretList, SecretOwner, SecretSet } from "../model/secrets.ts";
import { policyCovers } from "../rules/policy-resolution.ts";
import { refuse } from "../rules/refusal.ts";
import { isTag } from "../rules/tags.ts";
import { compareText } from "../runtime/collections.ts";
import { isId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { changeConfigHead } from "../store/configs.ts";
import { retryRaces } from "../store/races.ts";
import {
  deleteSecretRow,
  putSecretRow,
  readSecretRow,
  readSecretRows,
  readSecretSet,
  readSecretSets,
  saveSecretSet,
} from "../store/secret-sets.ts";

/**
 * Credentials, and signing secrets by tag, are kept in a set for each owner, so that their number costs a send nothing.
 * An entry's row is written before it and deleted after it. A crash can leave a row with no entry, which lists pass over.
 */

type Entry<List extends SecretList> = SecretSet[List][number];

/** A set is one item, and an item holds 400 KB. */
const MOST_SET_BYTES = 256 * 1024;

export type SecretsPage = Page & { tag?: string };
type SecretsReply<List extends SecretList, View> = Record<List, View[]> & { nextCursor: string | null };

/** Executors look for sets only of the kinds that the configuration names, so a project with none pays nothing. */
async function announceKind(services: Services, projectId: string, kind: SecretOwner["kind"]): Promise<void> {
  await changeConfigHead(services, projectId, ({ secretOwners = [], revision }) =>
    secretOwners.includes(kind)
      ? undefined
      : { secretOwners: [...secretOwners, kind], revision: revision + 1, changedAt: services.clock.now() },
  );
}

/** `entryFor` returns a new entry, one that takes the place of another with its id, or one that is there already. */
export async function putSecret<List extends SecretList>(
  services: Services,
  projectId: string,
  list: List,
  owner: SecretOwner,
  entryFor: (current: Entry<List>[]) => Entry<List>,
): Promise<{ entry: Entry<List>; replaced?: Entry<List> }> {
  await announceKind(services, projectId, owner.kind);
  return retryRaces(services, async () => {
    const set = await readSecretSet(services, projectId, owner);
    const current: Entry<List>[] = set[list];
    const entry = entryFor(current);
    if (current.includes(entry)) return { entry };
    const replaced = current.find(({ id }) => id === entry.id);
    const changed = { ...set, [list]: [entry, ...current.filter((other) => other !== replaced)] };
    if (Buffer.byteLength(JSON.stringify(changed)) > MOST_SET_BYTES) {
      const advice = owner.kind === "origin" ? "delete one, or give it a tag" : "delete one first";
      refuse(`The credentials of one ${owner.kind} can take at most ${MOST_SET_BYTES / 1024} KiB; ${advice}`);
    }
    if (!replaced) await putSecretRow(services, { projectId, list }, { id: entry.id, owner });
    await saveSecretSet(services, projectId, changed);
    return { entry, replaced };
  });
}

/** Undefined if the list has no such row. `removed` is undefined if an earlier call got as far as the entry. */
export async function removeSecret<List extends SecretList>(
  services: Services,
  projectId: string,
  list: List,
  id: string,
): Promise<{ removed?: Entry<List> } | undefined> {
  const row = isId(id) && (await readSecretRow(services, { projectId, list }, id));
  if (!row) return undefined;
  const removed = await retryRaces(services, async () => {
    const set = await readSecretSet(services, projectId, row.owner);
    const current: Entry<List>[] = set[list];
    const entry = current.find((each) => each.id === id);
    const others = current.filter((each) => each !== entry);
    if (entry) await saveSecretSet(services, projectId, { ...set, [list]: others });
    return entry;
  });
  await deleteSecretRow(services, { projectId, list }, id);
  return { removed };
}

/** A page of a list, newest first. `others` are entries of it that no set holds. */
export async function listSecrets<List extends SecretList, View extends { id: string }>(
  services: Services,
  projectId: string,
  list: List,
  { tag, limit, cursor }: SecretsPage,
  viewOf: (entry: Entry<List>, owner: SecretOwner) => View,
  others: View[] = [],
): Promise<SecretsReply<List, View>> {
  const before = decodeCursor(cursor, isId);
  const isOneTag = tag !== undefined && isTag(tag);
  const rows = isOneTag
    ? []
    : await readSecretRows(services, { projectId, list }, { before, limit: limit + 1 });
  const owners: SecretOwner[] = isOneTag
    ? [{ kind: "tag", name: tag }]
    : rows
        .map(({ owner }) => owner)
        .filter(({ kind, name }) => tag === undefined || (kind === "tag" && policyCovers(tag, name)));
  const distinct = new Map(owners.map((owner) => [`${owner.kind} ${owner.name}`, owner]));
  const sets = await readSecretSets(services, projectId, [...distinct.values()]);
  const inSets = sets.flatMap((set) => set[list].map((entry: Entry<List>) => viewOf(entry, set.owner)));
  const views = new Map([...inSets, ...others].map((view) => [view.id, view]));

  const ids = [...new Set([...rows.map(({ id }) => id), ...views.keys()])]
    .filter((id) => before === undefined || id < before)
    .sort((a, b) => compareText(b, a));
  return {
    [list]: ids.slice(0, limit).flatMap((id) => views.get(id) ?? []),
    nextCursor: encodeCursor(ids.length > limit ? ids[limit - 1] : undefined),
  } as SecretsReply<List, View>;
}
