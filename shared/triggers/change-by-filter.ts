import { decodeCursor, encodeCursor } from "../contract/paging.ts";
import type { Trigger } from "../contract/replies.ts";
import type { TriggerRecord } from "../model/trigger.ts";
import { isoTime } from "../rules/durations.ts";
import { CLOCK_SKEW_MS } from "../rules/timings/gates.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { awaitSpareCapacity, SPARE_WORK_AT_ONCE } from "../store/pacing.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { matchesFilter, type TriggerFilter, wantedOutcomeOf } from "./filter.ts";
import { retryWithTrigger } from "./find.ts";
import { answerCall, type Call, isChangedBy, stampedBy } from "./idempotent-calls.ts";
import { orderKeeperFor, type Reordering } from "./keep-order.ts";
import { scanTriggers } from "./scan.ts";
import { syncInstance } from "./sync-instance.ts";

export interface FilterCall {
  projectId: string;
  /** What the filters mean at a time. */
  filterAt(now: number): TriggerFilter;
  dryRun: boolean;
  asOf?: number;
  cursor?: string;
  /** `fingerprint` is equal for two calls that ask for the same. */
  idempotency?: { key: string; fingerprint: string };
}

export interface ChangeCount {
  count: number;
  byKind?: Record<Trigger["kind"], number>;
  asOf?: string;
  nextCursor: string | null;
}

export interface Change<T extends TriggerRecord = TriggerRecord> {
  appliesTo(trigger: TriggerRecord, filter: TriggerFilter): trigger is T;
  /** Refuses a page before any of it is changed. It must refuse all that `apply` would. */
  check?(triggers: T[], now: number): unknown;
  reordering?: Reordering;
  /** It stops requests, so it does not leave the table to deliveries first. */
  isUrgent?: true;
  /** Stores the trigger with the stamp that it has been given, and returns it to be woken. Throws `LostRace`. */
  apply(trigger: T, now: number): Promise<TriggerRecord>;
}

/** What a cursor hands from one call of a change to the next. */
interface Progress {
  /** Both are from its first call. */
  changeId: string;
  now: number;
  scanCursor?: string;
}

const PAGE_SIZE = 200;

/** Leaves the last page ample time inside API Gateway's limit. */
const WORK_MS = 8000;

function progressOf(cursor: string | undefined): Progress | undefined {
  const text = decodeCursor(cursor, (given) => /^[\w-]{12} \d{1,13} [\w-]{48}$/.test(given));
  const [changeId, now, scanCursor] = text?.split(" ") ?? [];
  return changeId === undefined ? undefined : { changeId, now: Number(now), scanCursor };
}

function cursorAt({ changeId, now }: Progress, scanCursor: string | null): string | null {
  return scanCursor && encodeCursor(`${changeId} ${Math.floor(now)} ${scanCursor}`);
}

/** A trigger whose outcome came later did not match a filter for it then. */
function couldMatchAt(trigger: TriggerRecord, filter: TriggerFilter, time: number): boolean {
  const isByOutcome = trigger.kind !== "recurring" && wantedOutcomeOf(filter) !== undefined;
  return trigger.createdAt <= time && !(isByOutcome && (trigger.execution?.endedAt ?? 0) > time);
}

/** Returns how many triggers the call has changed, those of an earlier try included. */
async function changeChains(
  services: Services,
  call: Call,
  chains: TriggerRecord[][],
  changeIfMatch: (trigger: TriggerRecord) => Promise<TriggerRecord | undefined>,
): Promise<number> {
  const changed: TriggerRecord[] = [];
  const changeOne = (known: TriggerRecord): Promise<TriggerRecord | undefined> =>
    retryWithTrigger(services, known, async (trigger) => {
      if (!trigger || !isChangedBy(trigger, call)) return trigger && changeIfMatch(trigger);
      return trigger.kind === "recurring" ? (await syncInstance(services, trigger)).trigger : trigger;
    });
  await mapConcurrently(chains, SPARE_WORK_AT_ONCE, async (chain) => {
    for (const known of chain) {
      const saved = await changeOne(known);
      if (saved) changed.push(saved);
    }
  }).finally(() => wakeTriggers(services, changed));
  return changed.length;
}

async function workOnPages<T extends TriggerRecord>(
  services: Services,
  { projectId, filterAt, dryRun, asOf: given, cursor }: FilterCall,
  change: Change<T>,
  call: Call,
): Promise<ChangeCount> {
  const { clock } = services;
  const stopAt = clock.now() + WORK_MS;
  const progress = progressOf(cursor) ?? { changeId: call.seed, now: call.now };
  const { changeId, now, scanCursor } = progress;
  // By any function's clock, what was stored before the first call is no later than this.
  const begunAt = Math.floor(now) + CLOCK_SKEW_MS;
  const asOf = given ?? (dryRun ? begunAt : undefined);
  const filter = filterAt(asOf ?? now);
  const isMatch = (trigger: TriggerRecord): trigger is T =>
    matchesFilter(trigger, filter) &&
    couldMatchAt(trigger, filter, asOf ?? Infinity) &&
    change.appliesTo(trigger, filter);
  const changeIfMatch = async (trigger: TriggerRecord): Promise<TriggerRecord | undefined> => {
    if (!isMatch(trigger)) return undefined;
    if (!change.isUrgent) await awaitSpareCapacity(services);
    return change.apply(stampedBy(trigger, call), now);
  };

  const { reordering } = change;
  const order = await orderKeeperFor(services, projectId, changeId, dryRun ? undefined : reordering);
  const oldestFirstUntil = reordering && !reordering.isLastFirst ? begunAt + 1 : undefined;
  const byKind = dryRun ? { "one-shot": 0, recurring: 0, instance: 0 } : undefined;
  const reply: ChangeCount = { count: 0, byKind, nextCursor: null };
  const pages = scanTriggers(services, projectId, filter, scanCursor, PAGE_SIZE, oldestFirstUntil);
  for await (const page of pages) {
    const matches = page.matches.filter((trigger) => isChangedBy(trigger, call) || isMatch(trigger));
    try {
      await change.check?.(matches.filter((trigger) => !isChangedBy(trigger, call)).filter(isMatch), now);
    } catch (refusal) {
      // A refusal promises that nothing changed, so it is left to the call that starts with this page.
      if (!dryRun && reply.count > 0) return reply;
      await order?.finish();
      throw refusal;
    }
    for (const { kind } of matches) if (byKind && kind !== "callback") byKind[kind]++;
    const chains = (await order?.prepare(matches)) ?? matches.map((trigger) => [trigger]);
    reply.count += dryRun ? matches.length : await changeChains(services, call, chains, changeIfMatch);
    reply.nextCursor = cursorAt(progress, page.nextCursor);
    if (clock.now() >= stopAt) break;
  }
  if (reply.nextCursor === null) await order?.finish();
  if (!dryRun) return reply;
  // Then whatever follows the reply is later than `asOf`.
  await sleepUntil(clock, Math.min(begunAt, call.now + CLOCK_SKEW_MS) + CLOCK_SKEW_MS + 1);
  return { ...reply, asOf: isoTime(asOf ?? begunAt) };
}

/** Works for a few seconds, and says where to go on. */
export function changeByFilter<T extends TriggerRecord>(
  services: Services,
  filterCall: FilterCall,
  change: Change<T>,
): Promise<ChangeCount> {
  const { projectId, filterAt, dryRun, cursor, idempotency } = filterCall;
  return answerCall(services, {
    projectId,
    // One key serves all the calls of a change.
    idempotencyKey:
      dryRun || !idempotency ? undefined : cursor ? digest(idempotency.key, cursor) : idempotency.key,
    fingerprint: () => idempotency?.fingerprint ?? "",
    check: (now) => filterAt(filterCall.asOf ?? progressOf(cursor)?.now ?? now),
    work: (call) => workOnPages(services, filterCall, change, call),
  });
}
