import { STARTS_KEPT_MS } from "../rules/timings/gates.ts";
import type { Services } from "../runtime/services.ts";
import { putItems } from "./batches.ts";
import { fromItem, toItem, ttlAt } from "./items.ts";
import { queryItems } from "./queries.ts";

/** What one batch of attempts did under a tag with no limits. Only the executor that began it writes it. */
export interface UngatedRow {
  /** The batch's time and a random token. */
  position: string;
  unsent: number;
  sent: number;
  lastStartAt: number;
  inFlight: number;
  /** When the attempts are over even if their executor has died. */
  until: number;
}

export interface TagUngatedRow extends UngatedRow {
  projectId: string;
  tag: string;
}

const partitionOf = (projectId: string, tag: string): string => `U#${projectId}#${tag}`;

export function writeUngatedRows(services: Services, rows: TagUngatedRow[]): Promise<void> {
  const ttl = ttlAt(services.clock.now() + STARTS_KEPT_MS);
  return putItems(
    services,
    rows.map(({ projectId, tag, position, ...counts }) =>
      toItem({ pk: partitionOf(projectId, tag), sk: position }, counts, { ttl }),
    ),
  );
}

/** Oldest first. */
export async function readUngatedRows(
  services: Services,
  { projectId, tag }: { projectId: string; tag: string },
  after: string,
  limit: number,
): Promise<UngatedRow[]> {
  const items = await queryItems(services, {
    partition: partitionOf(projectId, tag),
    sortKey: [">", after],
    limit,
  });
  return items.map((item) => ({ ...fromItem<UngatedRow>(item), position: item.sk }));
}
