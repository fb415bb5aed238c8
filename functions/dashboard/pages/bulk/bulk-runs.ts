import { useEffect, useState } from "react";
import type {
  ManyOptions,
  ManyProgress,
  TriggerFilter,
  TriggerUpdate,
} from "../../../../shared/client/types.ts";
import { api } from "../api/client.ts";
import type { TypedFilters } from "../filters/trigger-filters.tsx";

export type BulkAction = "replay" | "cancel" | "update" | "erase" | "dismiss";

export interface BulkTask {
  action: BulkAction;
  filters: TypedFilters;
  /** Only for `update`. */
  update?: TriggerUpdate;
}

function perform({ action, filters, update = {} }: BulkTask, options: ManyOptions): Promise<number> {
  const { triggers } = api();
  const filter = filters as TriggerFilter;
  return action === "update"
    ? triggers.updateMany(filter, update, options)
    : triggers[`${action}Many`](filter, options);
}

export interface DryRun extends ManyProgress {
  isComplete: boolean;
  error?: Error;
}

/** Never cached: a count from a minute ago must not stand on the button that acts on it. */
export function useDryRun(task: BulkTask | undefined): DryRun {
  const subject = JSON.stringify(task ?? null);
  const [found, setFound] = useState<DryRun & { subject: string }>();
  useEffect(() => {
    const counted: BulkTask | null = JSON.parse(subject);
    if (!counted) return;
    const stop = new AbortController();
    let latest: DryRun = { count: 0, isComplete: false };
    function report(news: Partial<DryRun>): void {
      latest = { ...latest, ...news };
      if (!stop.signal.aborted) setFound({ ...latest, subject });
    }
    perform(counted, { dryRun: true, signal: stop.signal, onProgress: report }).then(
      () => report({ isComplete: true }),
      (error: Error) => report({ error }),
    );
    return () => {
      stop.abort();
      setFound(undefined);
    };
  }, [subject]);
  return found?.subject === subject ? found : { count: 0, isComplete: false };
}

interface RunOptions {
  /** Under the same key, a second run gets the first one's replies, and changes no trigger twice. */
  idempotencyKey: string;
  /** From the count, so that what came after it is left alone. */
  asOf: string | undefined;
  /** Asked between calls: one that is under way takes effect anyway, so its count is waited for. */
  shouldStop(): boolean;
  onCount(count: number): void;
}

export async function runTask(
  task: BulkTask,
  { idempotencyKey, asOf, shouldStop, onCount }: RunOptions,
): Promise<{ count: number; wasStopped: boolean }> {
  const stop = new AbortController();
  let count = 0;
  function onProgress(progress: ManyProgress): void {
    count = progress.count;
    onCount(count);
    if (shouldStop()) stop.abort();
  }
  try {
    return {
      count: await perform(task, { idempotencyKey, asOf, signal: stop.signal, onProgress }),
      wasStopped: false,
    };
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    return { count, wasStopped: true };
  }
}
