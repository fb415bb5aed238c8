import { limitsAt } from "../limits/tag-limits.ts";
import { capOf } from "../rules/policy-resolution.ts";
import { errorFields } from "../runtime/telemetry.ts";
import type { Attempt } from "./attempt.ts";
import type { Invocation } from "./invocation.ts";

/**
 * Under a cap, a job's slot passes from its executor to the job before the request leaves, since the executor may die
 * with the target at work. Other tags count the job once it is accepted, for a cap that they may get. False if it failed.
 */
export async function takeJobSlots(
  { services, jobSlots }: Invocation,
  { running, config, permits }: Attempt,
  which: "capped" | "others",
): Promise<boolean> {
  const job = running.lease?.job;
  if (!job) return true;
  const tags = job.tags.filter(
    (tag) => (capOf(limitsAt(config, tag)) === undefined) === (which === "others"),
  );
  try {
    await jobSlots.take(running.projectId, tags, job.slotId);
  } catch (error) {
    services.log.error("Counting a job failed", { triggerId: running.id, ...errorFields(error) });
    return false;
  }
  if (which === "capped") for (const permit of permits) permit.handOverSlot?.();
  return true;
}
