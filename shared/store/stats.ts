import { STORAGE_FORMAT } from "../migrations/steps/apply-steps.ts";
import { sortableTime } from "../model/stored.ts";
import { DAY_MS } from "../rules/durations.ts";
import { isThrottling } from "../runtime/aws-failures.ts";
import type { Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { type TableItem, ttlAt, updateItem } from "./items.ts";
import { queryItems } from "./queries.ts";
import { persevere } from "./races.ts";

/** The counts of one minute, for the dashboard's charts. `late50` counts the attempts in that class of lateness. */
export type Counts = Partial<
  Record<"succeeded" | "failed" | "deadLetters" | "replayed" | "retries" | `late${number}`, number>
>;

/** A whole project, or the triggers under one of its policies. */
interface Scope {
  projectId: string;
  tag?: string;
}

const KEPT_MS = 2 * DAY_MS;

const partitionOf = ({ projectId, tag }: Scope): string => `S#${projectId}${tag ? `#${tag}` : ""}`;

/** Repeated only if throttled. Any other failure may have counted, and is left to lose a few rather than double them. */
export async function addCounts(
  services: Services,
  scope: Scope,
  minute: number,
  counts: Counts,
): Promise<void> {
  const key = { pk: partitionOf(scope), sk: sortableTime(minute) };
  const sums = Object.keys(counts).map((name) => `#${name} :${name}`);
  const expression = `SET #format = :format, #ttl = :ttl ADD ${sums.join(", ")}`;
  const values = { format: STORAGE_FORMAT, ttl: ttlAt(minute + KEPT_MS), ...counts };
  await persevere(services, () =>
    updateItem(services, key, { expression, values }, services.aws.dynamoOnce).catch((error) => {
      if (isThrottling(error)) throw error;
      services.log.warn("Counts for the dashboard may not be stored", errorFields(error));
    }),
  );
}

export async function readCounts(
  services: Services,
  scope: Scope,
  since: number,
  minutes: number,
): Promise<{ minute: number; counts: Counts }[]> {
  const query = { partition: partitionOf(scope), limit: minutes };
  const items = await queryItems(services, { ...query, sortKey: [">=", sortableTime(since)] });
  return items.map((item) => ({ minute: Number(item.sk), counts: item as TableItem & Counts }));
}

/** The attempts of several minutes, by their class of lateness. */
export function latenessCountsOf(minutes: Counts[]): Map<number, number> {
  const byClass = new Map<number, number>();
  for (const [name, count = 0] of minutes.flatMap((counts) => Object.entries(counts))) {
    if (!name.startsWith("late")) continue;
    const lateMs = Number(name.slice("late".length));
    byClass.set(lateMs, (byClass.get(lateMs) ?? 0) + count);
  }
  return byClass;
}
