import { mapConcurrently } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { deleteItems } from "./batches.ts";
import type { BlobHead } from "./blobs.ts";
import { fromItem, type TableItem, type TableKey } from "./items.ts";
import { queryItems } from "./queries.ts";
import { scanItems } from "./scan-items.ts";

/** Finding all of a project's items takes a scan, since some have a hash for their key. */

const MOST_CHUNKS = 1000;
const BLOBS_AT_ONCE = 16;

const isKeyOf = (projectId: string, { pk }: TableKey): boolean => pk.split("#")[1] === projectId;

/** Only the fields that Duecall wrote count: another project's request may well mention this one. */
function belongsTo(projectId: string, item: TableItem): boolean {
  if (item.pk.startsWith("B#")) {
    const { owner } = fromItem<Partial<BlobHead>>(item);
    return owner !== undefined && isKeyOf(projectId, owner);
  }
  return isKeyOf(projectId, item) || fromItem<{ projectId?: string }>(item).projectId === projectId;
}

/** The head goes last, because only it says whose the blob is. */
async function deleteChunks(services: Services, partition: string): Promise<void> {
  const [head, ...others] = await queryItems(services, { partition, limit: MOST_CHUNKS });
  await deleteItems(services, others);
  await deleteItems(services, head ? [head] : []);
}

/**
 * One pass over the table, which deletes the project's triggers, or else all its items but the project's own.
 * `onDeleted` hears how many each page held.
 */
export async function deleteProjectItems(
  services: Services,
  projectId: string,
  which: "triggers" | "all",
  onDeleted: (count: number) => void,
): Promise<void> {
  const isWanted = ({ pk }: TableItem): boolean =>
    which === "all" ? !pk.startsWith("P#") : pk.startsWith("T#");
  let resumeAfter: TableKey | undefined;
  do {
    const page = await scanItems(services, resumeAfter, projectId);
    const items = page.items.filter((item) => isWanted(item) && belongsTo(projectId, item));
    // A trigger's blob is found by its head in a later pass, so that no trigger is ever without its body.
    const blobs = items.flatMap(({ pk, blobId }) => {
      if (pk.startsWith("B#")) return [pk];
      return blobId && which === "all" ? [`B#${blobId}`] : [];
    });
    await mapConcurrently([...new Set(blobs)], BLOBS_AT_ONCE, (blob) => deleteChunks(services, blob));
    await deleteItems(
      services,
      items.filter(({ pk }) => !pk.startsWith("B#")),
    );
    onDeleted(items.length);
    resumeAfter = page.resumeAfter;
  } while (resumeAfter);
}
