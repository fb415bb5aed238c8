import type { AuditEntry } from "../contract/audit.ts";
import { decodeCursor, encodeCursor, type Page } from "../contract/paging.ts";
import { isoTime } from "../rules/durations.ts";
import type { Period } from "../rules/periods.ts";
import { idPrefixAt, isId, timeOfId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { type AuditRecord, DEPLOYMENT_LOG, readAuditRecords } from "../store/audit-entries.ts";
import { collectPage, FILTERED_BATCH_SIZE } from "./collect-page.ts";

export interface AuditFilter extends Period {
  action?: AuditEntry["action"];
  keyId?: string;
  subject?: string;
}

function entryView({ id, version: _version, ...rest }: AuditRecord): AuditEntry {
  return { id, at: isoTime(timeOfId(id)), ...rest };
}

async function* scanLog(
  services: Services,
  log: string,
  { since, until, action, keyId, subject }: AuditFilter,
  page: Page,
): AsyncGenerator<{ matches: AuditRecord[]; nextCursor: string | null }> {
  const end = since === undefined ? undefined : idPrefixAt(since);
  const limit = (action ?? keyId) ? FILTERED_BATCH_SIZE : page.limit;
  let after = decodeCursor(page.cursor, isId) ?? (until === undefined ? undefined : idPrefixAt(until + 1));
  do {
    const read = await readAuditRecords(services, log, { subject, end }, { after, limit });
    after = read.resumeAfter;
    const matches = read.records.filter(
      (record) => (action ?? record.action) === record.action && (keyId ?? record.keyId) === record.keyId,
    );
    yield { matches, nextCursor: encodeCursor(after) };
  } while (after !== undefined);
}

export async function listAuditEntries(
  services: Services,
  log: string,
  filter: AuditFilter,
  page: Page,
): Promise<{ entries: AuditEntry[]; nextCursor: string | null }> {
  const batches = scanLog(services, log, filter, page);
  const { found, nextCursor } = await collectPage(batches, page.limit, ({ id }) => id);
  return { entries: found.map(entryView), nextCursor };
}

export async function readDeploymentLog(services: Services): Promise<AuditEntry[]> {
  const entries: AuditEntry[] = [];
  for await (const { matches } of scanLog(services, DEPLOYMENT_LOG, {}, { limit: FILTERED_BATCH_SIZE }))
    entries.push(...matches.map(entryView));
  return entries;
}
