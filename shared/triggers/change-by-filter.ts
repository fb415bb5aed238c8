import type { Trigger } from "../contract/replies.ts";
import { CLOCK_SKEW_MS } from "../model/gate.ts";
import { isCancellable, type TriggerRecord } from "../model/trigger.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { retryRaces } from "../store/races.ts";
import { readTrigger } from "../store/triggers.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { cancelByHand } from "./cancel.ts";
import { eraseRecord } from "./erase.ts";
import { answerCall } from "./idempotent-calls.ts";
import { type Acceptance, acceptedAt } from "./issue-ticket.ts";
import { OverviewCounts } from "./overview-counts.ts";
import { isReplayable, replayRecord } from "./replay.ts";
import { type ScannedPage, scanTriggers, type TriggerFilter } from "./scan.ts";
import { syncInstance } from "./sync-instance.ts";

export interface FilterCall {
  projectId: string;
  /** What the filters mean at a time. A repeat of the call has the `now` of its first try. */
  filterAt(now: number): TriggerFilter;
  dryRun: boolean;
  cursor?: string;
  /** `fingerprint` is equal for two calls that ask for the same. */
  idempotency?: { key: string; fingerprint: string };
}

export interface ChangeCount {
  count: number;
  byKind?: Record<Trigger["kind"], number>;
  nextCursor: string | null;
}

/** Marks a trigger as changed by this call. The change itself must be the write that stores the mark. */
type Stamp = <T extends TriggerRecord>(trigger: T) => T;

export interface Change<T extends TriggerRecord = TriggerRecord> {
  appliesTo(trigger: TriggerRecord): trigger is T;
  /** Throws the refusal that `apply` would. */
  check?(trigger: T, now: number): void;
  isOldestFirst?: true;
  /** Returns the trigger to be woken. `inOrder` sorts as the triggers were read. Throws `LostRace`. */
  apply(trigger: T, stamp: Stamp, now: number, inOrder: Acceptance): Promise<TriggerRecord>;
}

const PAGE_SIZE = 200;
const CHANGES_AT_ONCE = 32;

/** Leaves the last page ample time inside API Gateway's limit. */
const WORK_MS = 8000;

/** A repeat knows its own work on a trigger until this many other calls by filter have changed it. */
const MOST_STAMPS = 4;

/** Returns how many triggers the call has changed, those of an earlier try included. */
async function changePage<T extends TriggerRecord>(
  services: Services,
  { matches, isMatch }: ScannedPage,
  change: Change<T>,
  { seed, now }: { seed: string; now: number },
): Promise<number> {
  const stamp: Stamp = (trigger) => ({
    ...trigger,
    changedBy: [seed, ...(trigger.changedBy ?? [])].slice(0, MOST_STAMPS),
  });
  const changed: TriggerRecord[] = [];
  const pageAt = services.clock.now();
  await mapConcurrently(matches, CHANGES_AT_ONCE, (match, at) =>
    retryRaces(services, async (isRepeat) => {
      const trigger = isRepeat ? await readTrigger(services, match) : match;
      if (trigger?.changedBy?.includes(seed)) {
        changed.push(
          trigger.kind === "recurring" ? (await syncInstance(services, trigger)).trigger : trigger,
        );
      } else if (trigger && isMatch(trigger) && change.appliesTo(trigger)) {
        const inOrder = acceptedAt(services, pageAt, at);
        changed.push(await change.apply(trigger, stamp, now, inOrder));
      }
    }),
  ).finally(() => wakeTriggers(services, changed));
  return changed.length;
}

/** Works for a few seconds, and says where to go on. */
export function changeByFilter<T extends TriggerRecord>(
  services: Services,
  { projectId, filterAt, dryRun, cursor, idempotency }: FilterCall,
  change: Change<T>,
): Promise<ChangeCount> {
  return answerCall(services, {
    projectId,
    // One key serves all the pages of a change.
    idempotencyKey:
      dryRun || !idempotency ? undefined : cursor ? digest(idempotency.key, cursor) : idempotency.key,
    fingerprint: () => idempotency?.fingerprint ?? "",
    check: filterAt,
    async work(call, filter) {
      const stopAt = services.clock.now() + WORK_MS;
      const byKind = dryRun ? { "one-shot": 0, recurring: 0, instance: 0 } : undefined;
      const reply: ChangeCount = { count: 0, byKind, nextCursor: null };
      const until = change.isOldestFirst && call.now + CLOCK_SKEW_MS + 1;
      for await (const page of scanTriggers(services, projectId, filter, cursor, PAGE_SIZE, until)) {
        const candidates = page.matches.filter(change.appliesTo);
        try {
          for (const trigger of candidates)
            if (!trigger.changedBy?.includes(call.seed)) change.check?.(trigger, call.now);
        } catch (refusal) {
          // A refusal promises that nothing changed, so it is left to the call that starts with this page.
          if (dryRun || reply.count === 0) throw refusal;
          return reply;
        }
        for (const { kind } of candidates) if (byKind && kind !== "callback") byKind[kind]++;
        reply.count += dryRun ? candidates.length : await changePage(services, page, change, call);
        reply.nextCursor = page.nextCursor;
        if (services.clock.now() >= stopAt) break;
      }
      return reply;
    },
  });
}

export function replayByFilter(services: Services, call: FilterCall): Promise<ChangeCount> {
  const counts = new OverviewCounts(services);
  return changeByFilter(services, call, {
    appliesTo: isReplayable,
    // So that the triggers of an ordered tag join it in the order in which they were created.
    isOldestFirst: true,
    apply: async (trigger, stamp, _now, inOrder) => replayRecord(services, stamp(trigger), counts, inOrder),
  }).finally(() => counts.flush());
}

export function cancelByFilter(services: Services, call: FilterCall): Promise<ChangeCount> {
  return changeByFilter(services, call, {
    appliesTo: (trigger): trigger is TriggerRecord => isCancellable(trigger),
    apply: (trigger, stamp) => cancelByHand(services, stamp(trigger)),
  });
}

export function eraseByFilter(services: Services, call: FilterCall): Promise<ChangeCount> {
  return changeByFilter(services, call, {
    appliesTo: (trigger): trigger is TriggerRecord => !trigger.isErased,
    apply: (trigger) => eraseRecord(services, trigger),
  });
}
