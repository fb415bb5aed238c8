import { SECOND_MS } from "../rules/durations.ts";
import { SWEEP_SEES_MS } from "../rules/timings/wake-ups.ts";
import { digest, isId } from "../runtime/ids.ts";
import type { Random } from "../runtime/random.ts";
import { type Owing, owing } from "./follow-ups.ts";
import type { Terms } from "./judge-attempt.ts";
import type { Definition, DeliveryRecord } from "./trigger.ts";

/** A job is an attempt that the target may end later, by an acknowledgement. It outlives its executor. */

export function newAckSecret({ ackTimeoutSeconds }: Definition, random: Random): string | undefined {
  return ackTimeoutSeconds === undefined ? undefined : random.bytes(16).toString("hex");
}

export function ackUrlOf({ projectId, id, execution }: DeliveryRecord, apiUrl: string): string {
  return `${apiUrl}/ack/${projectId}.${id}.${execution?.attemptNumber}.${execution?.ackSecret}`;
}

/** Where an acknowledgement's URL leads, if it is one. */
export function jobNameIn(token: string) {
  const [, projectId = "", id = "", attempt, secret] =
    /^(.{36})\.(.{36})\.(\d{1,9})\.([\da-f]{32})$/.exec(token) ?? [];
  return secret && isId(projectId) && isId(id)
    ? { projectId, id, attemptNumber: Number(attempt), secret }
    : undefined;
}

/** Its tags' gates know it by `slotId`, which says nothing of a trigger that may be erased. */
export function jobOf({ ackTimeoutSeconds, tags }: Definition, ackSecret: string | undefined): Terms["job"] {
  if (ackSecret === undefined || ackTimeoutSeconds === undefined) return undefined;
  return { timeoutSeconds: ackTimeoutSeconds, slotId: digest(ackSecret).slice(0, 12), tags };
}

/** For a trigger whose attempt is ending. */
export function withSlotsFreed(trigger: DeliveryRecord): Owing {
  const job = trigger.lease?.job;
  return job?.tags.length
    ? owing(trigger, { kind: "slots", slotId: job.slotId, tags: job.tags })
    : owing(trigger);
}

/** The target has the job, or may have it. No executor waits for it, and its timeout starts again. */
export function awaitingAck(running: DeliveryRecord, now: number): DeliveryRecord {
  const { lease } = running;
  if (!lease?.job) return running;
  const reapAt = now + lease.job.timeoutSeconds * SECOND_MS;
  // As a probe it has had its answer.
  const rest = { probes: undefined, isLastChance: undefined };
  return {
    ...running,
    lease: { ...lease, ...rest, reapAt, job: { ...lease.job, isAwaited: true } },
    updatedAt: now,
  };
}

/** The end of a lease is left to the sweeper, unless it is a job's timeout and the next sweep could come too late. */
export function needsWakeUp({ lease }: DeliveryRecord, now: number): boolean {
  return !lease || (lease.job?.isAwaited === true && lease.reapAt < now + SWEEP_SEES_MS);
}
