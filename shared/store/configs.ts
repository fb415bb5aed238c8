import type { TagPolicy } from "../contract/replies.ts";
import { contentInCurrentShape } from "../migrations/steps/config-content.ts";
import type { AlertTarget } from "../model/alert.ts";
import type { PauseRecord } from "../model/pause.ts";
import type { QStashKeys } from "../model/qstash.ts";
import type { SecretOwner, StoredSigningSecret } from "../model/secrets.ts";
import type { Blob, Versioned } from "../model/stored.ts";
import type { Services } from "../runtime/services.ts";
import { blobIdOf, readJsonBlob, withJsonBlob } from "./blobs.ts";
import { dueAttributes } from "./due-index.ts";
import { readRecord, saveRecord, soleItem, type TableKey } from "./items.ts";
import { retryRaces } from "./races.ts";

export interface SigningSecretRecord extends StoredSigningSecret {
  urlPrefix: string;
}

/** Newest first. One document, so that "one policy per tag" holds under any race. */
export interface ConfigContent {
  policies: TagPolicy[];
  signingSecrets: SigningSecretRecord[];
  pauses: PauseRecord[];
}

export interface ChangedTag {
  tag: string;
  since: number;
}

/** Small enough to read before every batch of attempts; the content is fetched when `revision` changes. */
export interface ConfigHead extends Versioned {
  projectId: string;
  revision: number;
  changedAt: number;
  content?: Blob;
  /** Tags of changed policies whose gates have yet to be woken. */
  unannounced: string[];
  /** Tags and patterns that have become `ordered`, while their older triggers get tickets. */
  newlyOrdered?: ChangedTag[];
  /** Those whose hours have changed, while their triggers get new times. */
  changedHours?: ChangedTag[];
  /** For good, once policies of exact tags are items of their own. */
  hasPolicyItems?: true;
  /** The kinds of owners that have ever had a set of secrets. */
  secretOwners?: SecretOwner["kind"][];
  alerts?: AlertTarget;
  qstashKeys?: QStashKeys;
}

const keyOf = (projectId: string): TableKey => soleItem(`C#${projectId}`);

export function emptyConfigHead(projectId: string): ConfigHead {
  return { projectId, revision: 0, changedAt: 0, unannounced: [] };
}

export async function readConfigHead(services: Services, projectId: string): Promise<ConfigHead> {
  return (await readRecord<ConfigHead>(services, keyOf(projectId))) ?? emptyConfigHead(projectId);
}

export function saveConfigHead(services: Services, head: ConfigHead): Promise<ConfigHead> {
  const isDue = head.unannounced.length > 0 || (head.newlyOrdered ?? head.changedHours) !== undefined;
  const due = isDue ? ({ section: "gates", at: head.changedAt } as const) : undefined;
  return saveRecord(services, keyOf(head.projectId), head, {
    ...dueAttributes(due, head.projectId),
    blobId: blobIdOf(head.content),
  });
}

export async function readConfigContent(services: Services, head: ConfigHead): Promise<ConfigContent> {
  if (!head.content) return { policies: [], signingSecrets: [], pauses: [] };
  return contentInCurrentShape(await readJsonBlob<ConfigContent>(services, head.content));
}

/** `change` gives the fields to replace, or undefined to write nothing. It may be asked again. */
export function changeConfigHead(
  services: Services,
  projectId: string,
  change: (head: ConfigHead) => Partial<ConfigHead> | undefined,
): Promise<ConfigHead> {
  return retryRaces(services, async () => {
    const head = await readConfigHead(services, projectId);
    const changed = change(head);
    return changed ? saveConfigHead(services, { ...head, ...changed }) : head;
  });
}

/** The caller discards the content that this replaces. Throws `LostRace`. */
export function saveConfig(
  services: Services,
  head: ConfigHead,
  content: ConfigContent,
): Promise<ConfigHead> {
  return withJsonBlob(services, keyOf(head.projectId), content, (blob) =>
    saveConfigHead(services, { ...head, content: blob }),
  );
}
