import { decodeCursor, encodeCursor, type Page } from "../contract/paging.ts";
import type { Execution } from "../contract/replies.ts";
import { isIndexed } from "../migrations/index-old-triggers.ts";
import type { Outcome } from "../model/statuses.ts";
import { attemptsOf, type ExecutionRecord, isSuccess, type TriggerRecord } from "../model/trigger.ts";
import { MINUTE_MS } from "../rules/durations.ts";
import { policyCovers } from "../rules/policy-resolution.ts";
import { compareText, sum } from "../runtime/collections.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import { idPrefixAt, isId, timeOfId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { type ListedExecution, readExecutionsOf, readNewestExecutions } from "../store/executions.ts";
import { readTriggers } from "../store/triggers.ts";
import { listingByTag, readFewIds } from "../triggers/choose-listings.ts";
import { requireTrigger } from "../triggers/find.ts";
import { scanTriggers } from "../triggers/scan.ts";
import { executionView } from "../triggers/views.ts";
import { collectPage, FILTERED_BATCH_SIZE } from "./collect-page.ts";
import { pastRetention } from "./retention.ts";

export interface ExecutionFilter {
  triggerId?: string;
  deadLetterOnly: boolean;
  /** A tag or a pattern. */
  tag?: string;
  /** As in a filter of triggers. */
  staysInTag?: boolean;
  outcome?: Outcome;
  /** Both bound `startedAt`, inclusively. */
  since?: number;
  until?: number;
}

type Batches = AsyncGenerator<{ matches: ListedExecution[]; nextCursor: string | null }>;

/** The list is sorted by ids, which hold the time of the claim. The attempt starts within this long of it. */
const STARTS_WITHIN_MS = MINUTE_MS;

/** Up to these numbers, reading all of a tag's executions is cheaper than looking for them among the project's. */
const MOST_ATTEMPTS_OF_TAG = 2000;
const TRIGGERS_AT_ONCE = 32;

function outcomeOfAttempt(execution: ExecutionRecord): Outcome | undefined {
  if (execution.endedAt === undefined) return undefined;
  return isSuccess(execution) ? "succeeded" : "failed";
}

function matching(executions: ListedExecution[], filter: ExecutionFilter): ListedExecution[] {
  const { deadLetterOnly, tag, outcome, since = -Infinity, until = Infinity } = filter;
  return executions.filter(
    ({ execution, definition }) =>
      (execution.isDeadLetter || !deadLetterOnly) &&
      (tag === undefined || definition.tags.some((own) => policyCovers(tag, own))) &&
      (outcome === undefined || outcome === outcomeOfAttempt(execution)) &&
      execution.startedAt >= since &&
      execution.startedAt <= until,
  );
}

/** Read from the base table, so this list never lags. */
async function* ofTrigger(
  services: Services,
  trigger: TriggerRecord,
  filter: ExecutionFilter,
  { limit, cursor }: Page,
): Batches {
  let beforeAttempt = Number(decodeCursor(cursor, (text) => /^\d{1,9}$/.test(text)) ?? Infinity);
  while (beforeAttempt > 1) {
    const executions = await readExecutionsOf(services, trigger, { beforeAttempt, limit });
    beforeAttempt = executions[limit - 1]?.execution.attemptNumber ?? 1;
    const nextCursor = encodeCursor(beforeAttempt > 1 ? String(beforeAttempt) : undefined);
    yield { matches: matching(executions, filter), nextCursor };
  }
}

async function readAllOf(services: Services, triggers: TriggerRecord[]): Promise<ListedExecution[]> {
  const executions = await mapConcurrently(triggers, TRIGGERS_AT_ONCE, (trigger) =>
    readExecutionsOf(services, trigger, { beforeAttempt: Infinity, limit: attemptsOf(trigger) }),
  );
  return executions.flat();
}

/** Newest first. Undefined if there are many. */
async function readAllOfTag(
  services: Services,
  projectId: string,
  tag: string,
): Promise<ListedExecution[] | undefined> {
  if (!(await isIndexed(services, projectId))) return undefined;
  const ids = await readFewIds(services, [listingByTag(projectId, { tag })]);
  if (!ids) return undefined;
  const triggers = (await readTriggers(services, projectId, ids)).filter((trigger) => trigger !== undefined);
  if (sum(triggers.map(attemptsOf)) > MOST_ATTEMPTS_OF_TAG) return undefined;
  return (await readAllOf(services, triggers)).sort((a, b) => compareText(b.execution.id, a.execution.id));
}

/** A position in a list that stays in its tag. Without an execution's id, it is after all of that trigger's. */
const isPositionInTag = (text: string): boolean => text.split(" ").every(isId);

/** A tag with many executions has no list of them, so they go by trigger, the newest first. */
async function* insideTag(
  services: Services,
  projectId: string,
  filter: ExecutionFilter,
  { limit, cursor }: Page,
): Batches {
  const [triggerId, after] = decodeCursor(cursor, isPositionInTag)?.split(" ") ?? [];
  const isAhead = ({ execution }: ListedExecution): boolean => after === undefined || execution.id < after;
  const few = triggerId && !after ? undefined : await readAllOfTag(services, projectId, filter.tag ?? "");
  if (few) return yield { matches: matching(few.filter(isAhead), filter), nextCursor: null };

  const [last] = triggerId && after ? await readTriggers(services, projectId, [triggerId]) : [];
  const rest = last ? (await readAllOf(services, [last])).filter(isAhead) : [];
  const ofTag = { tag: filter.tag, staysInTag: true };
  const resumeAt = encodeCursor(triggerId) ?? undefined;
  for await (const page of scanTriggers(services, projectId, ofTag, resumeAt, limit)) {
    const executions = [...rest.splice(0), ...(await readAllOf(services, page.matches))];
    yield { matches: matching(executions, filter), nextCursor: page.nextCursor };
  }
}

async function* ofProject(
  services: Services,
  projectId: string,
  filter: ExecutionFilter,
  { limit, cursor }: Page,
): Batches {
  const { tag, since, until, deadLetterOnly } = filter;
  let after = decodeCursor(cursor, isId) ?? (until === undefined ? undefined : idPrefixAt(until + 1));
  const ofTag = tag === undefined ? undefined : await readAllOfTag(services, projectId, tag);
  if (ofTag) {
    const rest = ofTag.filter(({ execution }) => after === undefined || execution.id < after);
    return yield { matches: matching(rest, filter), nextCursor: null };
  }
  const end = since === undefined ? undefined : idPrefixAt(since - STARTS_WITHIN_MS);
  do {
    const page = await readNewestExecutions(services, { projectId, deadLetterOnly, end }, { after, limit });
    after = page.resumeAfter;
    yield { matches: matching(page.executions, filter), nextCursor: encodeCursor(after) };
  } while (after !== undefined);
}

export async function listExecutions(
  services: Services,
  projectId: string,
  filter: ExecutionFilter,
  { limit, cursor }: Page,
): Promise<{ executions: Execution[]; nextCursor: string | null; keptSince?: string }> {
  const { triggerId, tag, outcome } = filter;
  const batch = { cursor, limit: tag === undefined && outcome === undefined ? limit : FILTERED_BATCH_SIZE };
  const batches =
    triggerId === undefined
      ? (filter.staysInTag ? insideTag : ofProject)(services, projectId, filter, batch)
      : ofTrigger(services, await requireTrigger(services, projectId, triggerId), filter, batch);
  const { found, nextCursor } = await collectPage(batches, limit, ({ id, execution }) => {
    if (triggerId !== undefined) return String(execution.attemptNumber);
    return filter.staysInTag ? `${id} ${execution.id}` : execution.id;
  });
  const since = filter.since ?? (triggerId === undefined ? undefined : timeOfId(triggerId));
  return {
    executions: found.map((listed) => executionView(listed, listed.execution)),
    nextCursor,
    ...pastRetention(services, projectId, since),
  };
}
