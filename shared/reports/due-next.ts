import type { Overview } from "../contract/replies.ts";
import type { PendingRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { readTriggers } from "../store/triggers.ts";
import { readViews } from "../triggers/read-views.ts";
import { duePositionOf, NotIndexedYet, scanByDueTime } from "../triggers/scan-by-due-time.ts";
import { collectPage, FILTERED_BATCH_SIZE } from "./collect-page.ts";
import { awaitsRunOf } from "./next-runs.ts";

const MOST_DUE_NEXT = 10;

async function readUpcoming(
  services: Services,
  projectId: string,
  tag?: string,
): Promise<{ upcoming: PendingRecord[]; isPartial: boolean }> {
  const range = { dueFrom: services.clock.now(), pageSize: tag ? FILTERED_BATCH_SIZE : MOST_DUE_NEXT };
  try {
    const batches = scanByDueTime(services, projectId, { tag }, range);
    const { found, nextCursor } = await collectPage(batches, MOST_DUE_NEXT, duePositionOf);
    return { upcoming: found, isPartial: found.length < MOST_DUE_NEXT && nextCursor !== null };
  } catch (error) {
    if (error instanceof NotIndexedYet) return { upcoming: [], isPartial: true };
    throw error;
  }
}

/** The triggers whose time comes next. A recurring trigger stands for its next run, if that is to be made. */
export async function readDueNext(
  services: Services,
  projectId: string,
  tag?: string,
): Promise<Pick<Overview, "dueNext" | "dueNextIsPartial">> {
  const { upcoming, isPartial } = await readUpcoming(services, projectId, tag);
  const recurringIds = upcoming.flatMap(({ run, execution }) => (run && !execution ? [run.recurringId] : []));
  const recurring = await readTriggers(services, projectId, recurringIds);
  const dueNext = await readViews(
    services,
    upcoming.map(
      (trigger) =>
        recurring.find((owner) => owner?.status === "active" && awaitsRunOf(owner, trigger)) ?? trigger,
    ),
  );
  return { dueNext, dueNextIsPartial: isPartial };
}
