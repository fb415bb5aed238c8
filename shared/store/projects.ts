import type { Key as KeyView } from "../contract/replies.ts";
import type { Versioned } from "../model/stored.ts";
import type { Services } from "../runtime/services.ts";
import { readRecords } from "./batches.ts";
import { type Attributes, amendRecord, type Key, saveRecord, soleItem } from "./items.ts";
import { type Listing, queryListing } from "./queries.ts";
import { reader, remover } from "./records.ts";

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

const keyOf = (id: string): Key<ProjectRecord> => soleItem(`P#${id}`);
const attributesOf = ({ id }: ProjectRecord): Attributes => ({ relatedPk: ALL_PROJECTS, order: id });

export const readProject = reader(keyOf);

/** Those that exist, in order. */
export async function readProjects(services: Services, ids: string[]): Promise<ProjectRecord[]> {
  return (await readRecords(services, ids.map(keyOf))).filter((project) => project !== undefined);
}

export const deleteProjectRecord = remover(keyOf);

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
  const listing: Listing = { index: "related", partitions: [{ key: ALL_PROJECTS }], isAscending: true };
  const { entries } = await queryListing(services, listing, range);
  return entries.map(({ position }) => position);
}
