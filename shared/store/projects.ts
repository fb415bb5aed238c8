import type { Key as KeyView } from "../contract/replies.ts";
import type { Versioned } from "../model/stored.ts";
import type { Services } from "../runtime/services.ts";
import { deleteItems, readRecords } from "./batches.ts";
import { type Attributes, amendRecord, readRecord, saveRecord, soleItem, type TableKey } from "./items.ts";
import { queryListing } from "./queries.ts";

export interface KeyRecord extends KeyView {
  hash: string;
  /** Of a key that was made with an idempotency key. With the maker's own key, the salt gives this one again. */
  repeat?: { callDigest: string; salt: string };
}

/** The keys live in the project's item, so that "never revoke the last admin key" is one conditional write. */
export interface ProjectRecord extends Versioned {
  id: string;
  name: string;
  quota?: number;
  keys: KeyRecord[];
  /** It has never had a trigger without its tags' rows or its entry in the `pending` index. */
  isIndexed?: true;
  /** From just before its first policy with `ordered`. */
  usesOrderSince?: number;
  /** Likewise for `hours`. */
  usesHoursSince?: number;
}

const ALL_PROJECTS = "projects";

const keyOf = (id: string): TableKey => soleItem(`P#${id}`);
const attributesOf = ({ id }: ProjectRecord): Attributes => ({ relatedPk: ALL_PROJECTS, order: id });

export function readProject(services: Services, id: string): Promise<ProjectRecord | undefined> {
  return readRecord(services, keyOf(id));
}

/** Those that exist, in order. */
export async function readProjects(services: Services, ids: string[]): Promise<ProjectRecord[]> {
  return (await readRecords<ProjectRecord>(services, ids.map(keyOf))).filter(
    (project) => project !== undefined,
  );
}

export function deleteProjectRecord(services: Services, id: string): Promise<void> {
  return deleteItems(services, [keyOf(id)]);
}

export function saveProject(services: Services, project: ProjectRecord): Promise<ProjectRecord> {
  return saveRecord(services, keyOf(project.id), project, attributesOf(project));
}

/** Enters a stored project in the list of projects. Throws `LostRace`. */
export function relistProject(services: Services, project: ProjectRecord): Promise<void> {
  return amendRecord(services, keyOf(project.id), project, attributesOf(project));
}

/** Oldest first. */
export async function readProjectIds(
  services: Services,
  range: { after?: string; limit: number },
): Promise<string[]> {
  const partitions = [{ key: ALL_PROJECTS }];
  const { entries } = await queryListing(
    services,
    { index: "related", partitions, isAscending: true },
    range,
  );
  return entries.map(({ position }) => position);
}
