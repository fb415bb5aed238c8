import type { AlertDraft, SealedAlert } from "../model/alert.ts";
import type { Versioned } from "../model/stored.ts";
import type { Services } from "../runtime/services.ts";
import { deleteRecord, type Key, saveRecord, soleItem, type TableKey } from "./items.ts";
import { queryListing } from "./queries.ts";
import { reader } from "./records.ts";

/** Where a project's next alert stands. The sweeper looks at every project that has one of these. */
export interface AlertState extends Versioned {
  projectId: string;
  /** When the project's URL was last set. */
  setAt: number;
  draft?: AlertDraft;
  /** Rows that the draft includes, and that may still be in the table. */
  counted?: { keys: TableKey[] };
  /** The end of the latest alert's period. */
  toldUntil?: number;
  /** A finished draft, until the callback that carries it is stored. */
  sealed?: SealedAlert;
  /** The callbacks that carry the latest alerts, newest first. */
  sentIds?: string[];
}

/** The one before is kept too, since the newest may have had no attempt yet. */
export function withSent(state: AlertState, callbackId: string): AlertState {
  return { ...state, sentIds: [callbackId, ...(state.sentIds ?? []).slice(0, 1)] };
}

const ALERTED_PROJECTS = "alerts";

const keyOf = (projectId: string): Key<AlertState> => soleItem(`A#${projectId}`);

export const readAlertState = reader(keyOf);

export function saveAlertState(services: Services, state: AlertState): Promise<AlertState> {
  const attributes = { relatedPk: ALERTED_PROJECTS, order: state.projectId };
  return saveRecord(services, keyOf(state.projectId), state, attributes);
}

export function deleteAlertState(services: Services, state: AlertState): Promise<void> {
  return deleteRecord(services, keyOf(state.projectId), state);
}

export async function readAlertedProjectIds(services: Services): Promise<string[]> {
  const listing = { index: "related" as const, partitions: [{ key: ALERTED_PROJECTS }] };
  const { entries } = await queryListing(services, listing, { limit: 100_000 });
  return entries.map(({ position }) => position);
}
