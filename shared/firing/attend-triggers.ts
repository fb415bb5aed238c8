import { isExpiredAt } from "../model/transitions.ts";
import {
  attentionAt,
  firstExpiredMoment,
  isInTurn,
  isPending,
  type PendingRecord,
  type TriggerRecord,
} from "../model/trigger.ts";
import { READ_BODIES_AHEAD_MS } from "../rules/timings/attempts.ts";
import { NEAR_MS } from "../rules/timings/wake-ups.ts";
import { groupBy } from "../runtime/collections.ts";
import { allFinished, mapConcurrently } from "../runtime/concurrency.ts";
import { readBlob } from "../store/blobs.ts";
import { issueMissingTicket, lacksTicket } from "../triggers/ticket-older-triggers.ts";
import { dueTriggersOf } from "../waiting/due-triggers.ts";
import type { DueTrigger } from "../waiting/executor.ts";
import { passGates } from "../waiting/pass-gates.ts";
import { sendToLongLane, TASK_START_MS } from "../wake-ups/long-lane.ts";
import { wakeUpsOf } from "../wake-ups/wake.ts";
import type { Invocation } from "./invocation.ts";
import { prepareBatch } from "./prepare-batch.ts";
import { settle } from "./record-ending.ts";
import { mustNotOverlap, skipIfOverlapping } from "./skip-overlap.ts";

const BODIES_AT_ONCE = 8;

/** A timeout is never shortened to fit: the trigger goes to an executor that has the time. Returns the others. */
function passOnTooLong(invocation: Invocation, applicants: DueTrigger[]): DueTrigger[] {
  const { services, tasks } = invocation;
  const long: PendingRecord[] = [];
  const kept = applicants.filter(({ trigger, settings }) => {
    const lane = invocation.laneFor(settings.timeoutSeconds);
    if (lane === "lambda") invocation.wake(trigger);
    if (lane === "long") long.push(trigger);
    return lane === undefined;
  });
  if (long.length > 0)
    tasks.spawn("Passing triggers to the long lane", () => sendToLongLane(services, wakeUpsOf(long)));
  for (const trigger of long) {
    // Nobody else looks at it until the task is up.
    const expiredAt = firstExpiredMoment(trigger) ?? Infinity;
    if (expiredAt <= services.clock.now() + TASK_START_MS && !invocation.laneFor(TASK_START_MS / 1000))
      tasks.spawn("Expiring a trigger", () => settle(invocation, expiredAt, trigger));
  }
  return kept;
}

/** Everything that can be read early is, so that only reserving and claiming are left for the last moment. */
async function deliver(
  invocation: Invocation,
  at: number,
  triggers: [PendingRecord, ...PendingRecord[]],
): Promise<void> {
  const { services } = invocation;
  const bodies = new Map<string, Buffer>();
  const isEarly = (): boolean => services.clock.now() < at - READ_BODIES_AHEAD_MS;
  invocation.tasks.spawn("Reading bodies ahead", () =>
    mapConcurrently(triggers, BODIES_AT_ONCE, async ({ id, definition }) => {
      if (typeof definition.body === "string" || !isEarly()) return;
      // The attempt reads it again if this fails.
      await readBlob(services, definition.body).then(
        (body) => bodies.set(id, body),
        () => undefined,
      );
    }),
  );
  const config = await prepareBatch(invocation, at, triggers);
  // One whose call raced the policy that ordered its tag, or that an earlier release left without.
  const ticketed = await allFinished(
    triggers.map((trigger) =>
      lacksTicket(config, trigger) ? issueMissingTicket(services, config, trigger) : trigger,
    ),
  );
  const applicants = dueTriggersOf(
    config,
    ticketed.filter((trigger, index): trigger is PendingRecord =>
      isInTurn(trigger, triggers[index]?.turn ?? -1),
    ),
  );
  for (const applicant of applicants) applicant.body = bodies.get(applicant.trigger.id);
  bodies.clear();
  await passGates(invocation.keepers, config, passOnTooLong(invocation, applicants));
}

/** Starts whatever each trigger needs now or within moments, judging by the trigger alone. */
export function attend(invocation: Invocation, triggers: TriggerRecord[]): void {
  const now = invocation.services.clock.now();
  const due: PendingRecord[] = [];
  for (const trigger of triggers) {
    const at = attentionAt(trigger);
    if (at === undefined || at > now + NEAR_MS) continue;
    if (
      !isPending(trigger) ||
      trigger.place ||
      trigger.followUps ||
      isExpiredAt(trigger, Math.max(now, trigger.next.at))
    ) {
      invocation.tasks.spawn("Settling a trigger", () => settle(invocation, at, trigger));
    } else if (mustNotOverlap(trigger)) {
      invocation.tasks.spawn("Delivering a run that must not overlap", async () => {
        if (!(await skipIfOverlapping(invocation.services, trigger)))
          await deliver(invocation, at, [trigger]);
      });
    } else {
      due.push(trigger);
    }
  }
  const batches = groupBy(due, ({ projectId, next }) => `${projectId} ${Math.max(next.at, now)}`);
  for (const batch of batches.values())
    invocation.tasks.spawn("Delivering triggers", () => deliver(invocation, batch[0].next.at, batch));
}
