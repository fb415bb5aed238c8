import type { ScheduleReply } from "../contract/replies.ts";
import { runsOf } from "../model/runs.ts";
import { shownStatusOf } from "../model/trigger.ts";
import type { Caller } from "../projects/callers.ts";
import { isoTime } from "../rules/durations.ts";
import type { TriggerInput } from "../rules/trigger-input.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { retryRaces } from "../store/races.ts";
import { answerCall, type Call } from "../triggers/idempotent-calls.ts";
import { checkAgainstPolicies } from "./check-against-policies.ts";
import type { Stored } from "./create-or-edit.ts";
import { findOwners, isOwnWork, needsNewTrigger, requireEditable } from "./find-owners.ts";
import { Budget } from "./quota-budget.ts";
import { storeSubmissions } from "./store-submissions.ts";
import { fingerprintOf, type Submission, submissionsOf, withTimings } from "./submissions.ts";

function nextTimeOf({ trigger, operation }: Stored, now: number): number {
  if (trigger.kind !== "recurring") {
    // The repeat of a call can find its new trigger retrying already.
    const keepsRetry = operation === "reschedule" && trigger.status === "retrying";
    return keepsRetry && trigger.next ? trigger.next.at : trigger.scheduledAt;
  }
  const { pending } = trigger;
  return pending.at > now || operation === "schedule" ? pending.at : (runsOf(trigger)(now) ?? pending.at);
}

export function storeTriggers(
  services: Services,
  caller: Caller,
  call: Call,
  submissions: Submission[],
): Promise<ScheduleReply[]> {
  const { projectId } = caller;
  const budget = new Budget(services, caller);
  return budget.around(call, async () => {
    const plans = await retryRaces(services, async () => {
      const planned = await findOwners(services, projectId, submissions, call.isRepeat);
      for (const plan of planned) {
        const { submission, owner } = plan;
        if (submission.input.triggerId !== undefined && !isOwnWork(submission, owner)) requireEditable(plan);
      }
      await budget.take(planned.filter(needsNewTrigger).length, call);
      return planned;
    });
    return (await storeSubmissions({ services, projectId, budget }, plans)).map(({ trigger, operation }) => ({
      triggerId: trigger.id,
      scheduledAt: isoTime(nextTimeOf({ trigger, operation }, call.now)),
      operation,
      status: shownStatusOf(trigger),
      monthQuotaRemaining: budget.remaining,
    }));
  });
}

/** `/schedule` and `/bulk`: a reply for each input, in order. */
export function scheduleTriggers(
  services: Services,
  caller: Caller,
  inputs: TriggerInput[],
  idempotencyKey?: string,
): Promise<ScheduleReply[]> {
  return answerCall(services, {
    projectId: caller.projectId,
    idempotencyKey,
    fingerprint: () => digest("schedule", ...inputs.map(fingerprintOf)),
    check: (now) => withTimings(inputs, now),
    async work(call, timed) {
      if (!call.isRepeat) await checkAgainstPolicies(services, caller.projectId, timed);
      return storeTriggers(services, caller, call, submissionsOf(call, timed));
    },
  });
}
