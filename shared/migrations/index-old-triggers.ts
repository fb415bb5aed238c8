import { withTicketSpent } from "../model/follow-ups.ts";
import type { Versioned } from "../model/stored.ts";
import type { TriggerRecord } from "../model/trigger.ts";
import { MINUTE_MS, SECOND_MS } from "../rules/durations.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import { perInstance, type Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import {
  fromItem,
  isLive,
  readRecord,
  saveRecord,
  soleItem,
  type TableItem,
  type TableKey,
} from "../store/items.ts";
import { isPendingIndexReadable, pendingAttributes } from "../store/pending-index.ts";
import { type ProjectRecord, readProject, relistProject } from "../store/projects.ts";
import { unlessRaceLost } from "../store/races.ts";
import { scanItems } from "../store/scan-items.ts";
import { lacksTagRows } from "../store/tag-rows.ts";
import { relistTrigger, saveTrigger } from "../store/triggers.ts";
import { addPendingIndex } from "./add-pending-index.ts";

/**
 * The first release wrote no tag rows, no entries in the `pending` index and no list of projects. The sweeper adds
 * them in passes over the table. That release's executors undo this for each trigger that they write, so passes
 * are repeated until one has begun after the last of them must have stopped.
 */

/** The long lane takes work for an hour, and an attempt that it began then may last another. */
const OLD_EXECUTORS_MS = 125 * MINUTE_MS;

/** A rest lasts four times as long as the pass before it, within these bounds. */
const SHORTEST_REST_MS = 50 * SECOND_MS;
const LONGEST_REST_MS = 10 * MINUTE_MS;

const WRITES_AT_ONCE = 16;

interface Progress extends Versioned {
  firstBegunAt: number;
  pass?: { begunAt: number; resumeAfter?: TableKey };
  /** Set once a pass is through. */
  restsUntil?: number;
  hasMetOldData?: boolean;
  isDone?: boolean;
}

const KEY = soleItem("migration#index-old-triggers");

/** Returns whether the item is from the first release. */
async function indexItem(services: Services, item: TableItem): Promise<boolean> {
  if (item.pk.startsWith("P#")) {
    const project = fromItem<ProjectRecord>(item);
    if (item.relatedPk === undefined) await unlessRaceLost(relistProject(services, project));
    return !project.isIndexed;
  }
  if (!item.pk.startsWith("T#") || !isLive(services, item)) return false;
  const trigger = fromItem<TriggerRecord>(item);
  // An old executor ends a trigger without spending its ticket, which would stop its ordered tags.
  if (trigger.kind !== "recurring" && trigger.ticket && !trigger.next && !trigger.lease) {
    await unlessRaceLost(saveTrigger(services, { ...trigger, ...withTicketSpent(trigger) }));
    return true;
  }
  if (item.pendingAt === pendingAttributes(trigger).pendingAt && !lacksTagRows(services, trigger))
    return false;
  await unlessRaceLost(relistTrigger(services, trigger));
  return true;
}

/** Items are given their entries whether or not the index is there yet, and each pass tries again. */
async function tryAddingIndex(services: Services): Promise<boolean> {
  try {
    await addPendingIndex(services.aws.dynamoPlain, services.settings("tableName"));
    return true;
  } catch (error) {
    services.log.error("Could not make sure that the table has the pending index", errorFields(error));
    return false;
  }
}

async function indexPage(services: Services, progress: Progress): Promise<Progress> {
  const { begunAt = services.clock.now(), resumeAfter: from } = progress.pass ?? {};
  const lacksIndex = !from && !(await tryAddingIndex(services));
  const { items, resumeAfter } = await scanItems(services, from);
  const areOld = await mapConcurrently(items, WRITES_AT_ONCE, (item) => indexItem(services, item));
  const hasMetOldData = progress.hasMetOldData || lacksIndex || areOld.includes(true);
  if (resumeAfter) return { ...progress, hasMetOldData, pass: { begunAt, resumeAfter } };

  const now = services.clock.now();
  const restsUntil = now + Math.min(Math.max(4 * (now - begunAt), SHORTEST_REST_MS), LONGEST_REST_MS);
  const isDone = !hasMetOldData || begunAt >= progress.firstBegunAt + OLD_EXECUTORS_MS;
  return { ...progress, hasMetOldData, pass: undefined, restsUntil, isDone };
}

/** Goes on from where the last call stopped. Throws `LostRace` if another sweep is doing the same. */
export async function indexOldTriggers(services: Services, hasTime: () => boolean): Promise<void> {
  const now = services.clock.now();
  let progress = (await readRecord<Progress>(services, KEY)) ?? { firstBegunAt: now };
  if (progress.isDone || now < (progress.restsUntil ?? 0)) return;
  while (hasTime()) {
    progress = await saveRecord(services, KEY, await indexPage(services, progress));
    if (!progress.pass) return;
  }
}

/** For a server that can wait with its start, so that its lists are never incomplete. */
export async function finishFirstPass(services: Services): Promise<void> {
  if (!(await isIndexed(services))) await indexOldTriggers(services, () => true);
}

const EVERY_PROJECT = "*";
const knownIndexed = perInstance(() => new Set<string>());

/** Whether tag rows and the `pending` index can be relied on: for one project, or else for all. */
export async function isIndexed(services: Services, projectId?: string): Promise<boolean> {
  const known = knownIndexed(services);
  if (known.has(EVERY_PROJECT) || known.has(projectId ?? EVERY_PROJECT)) return true;

  const isTableIndexed = (await readRecord<Progress>(services, KEY))?.restsUntil !== undefined;
  const scope = isTableIndexed ? EVERY_PROJECT : projectId;
  if (scope === undefined || !(isTableIndexed || (await readProject(services, scope))?.isIndexed))
    return false;
  if (!(await isPendingIndexReadable(services))) return false;
  known.add(scope);
  return true;
}
