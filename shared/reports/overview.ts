import type { OVERVIEW_RANGES, Overview } from "../contract/replies.ts";
import { ownPolicyIn, readConfig } from "../projects/config.ts";
import { isoTime, MINUTE_MS } from "../rules/durations.ts";
import { latenessQuantile } from "../rules/lateness.ts";
import { policyCovers } from "../rules/policy-resolution.ts";
import { quote, refuseField } from "../rules/refusal.ts";
import { groupBy, sum } from "../runtime/collections.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { type Counts, latenessCountsOf, readCounts } from "../store/stats.ts";
import { readDueNext } from "./due-next.ts";

const SHAPES = {
  "1h": { buckets: 60, minutesEach: 1 },
  "6h": { buckets: 72, minutesEach: 5 },
  "24h": { buckets: 72, minutesEach: 20 },
} as const;

/** Nothing is counted for any other tag, and zeros would look like a quiet one. */
async function requirePolicy(services: Services, projectId: string, tag: string): Promise<void> {
  const config = await readConfig(services, projectId, [tag]);
  if (ownPolicyIn(config, tag)) return;
  const pattern = config.policies.find((policy) => policyCovers(policy.tag, tag));
  const advice = pattern ? `It is counted under ${quote(pattern.tag)}` : "Counting starts when it gets one";
  refuseField(
    "tag",
    `must be a tag or pattern with a policy of its own, and ${quote(tag)} has none. ${advice}`,
  );
}

export async function getOverview(
  services: Services,
  projectId: string,
  { range, tag }: { range: (typeof OVERVIEW_RANGES)[number]; tag?: string },
): Promise<Overview> {
  if (tag !== undefined) await requirePolicy(services, projectId, tag);
  const { buckets, minutesEach } = SHAPES[range];
  const bucketMs = minutesEach * MINUTE_MS;
  const since = (Math.floor(services.clock.now() / bucketMs) - buckets + 1) * bucketMs;
  const [minutes, dueNext] = await allFinished([
    readCounts(services, { projectId, tag }, since, buckets * minutesEach),
    readDueNext(services, projectId, tag),
  ]);
  const byBucket = groupBy(minutes, ({ minute }) => Math.floor((minute - since) / bucketMs));
  return {
    bucketSeconds: bucketMs / 1000,
    buckets: Array.from({ length: buckets }, (_, bucket) => {
      const counts = (byBucket.get(bucket) ?? []).map((minute) => minute.counts);
      const countOf = (name: keyof Counts): number => sum(counts.map((minute) => minute[name] ?? 0));
      const lateness = latenessCountsOf(counts);
      return {
        at: isoTime(since + bucket * bucketMs),
        succeeded: countOf("succeeded"),
        failed: countOf("failed"),
        deadLetters: countOf("deadLetters"),
        replayed: Math.min(countOf("replayed"), countOf("deadLetters")),
        retries: countOf("retries"),
        latenessP50Ms: latenessQuantile(lateness, 0.5),
        latenessP99Ms: latenessQuantile(lateness, 0.99),
      };
    }),
    ...dueNext,
  };
}
