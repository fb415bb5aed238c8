import { StartCounter } from "../limits/start-counter.ts";
import { ackHeaders, attemptHeaders } from "../model/attempt-headers.ts";
import { traceIdOf } from "../model/traces.ts";
import { isExpiredAt, unclaimed } from "../model/transitions.ts";
import type { DeliveryRecord, TriggerRecord } from "../model/trigger.ts";
import { webhookIdOf } from "../model/webhook-id.ts";
import { answerOf, isAccepted } from "../rules/answers.ts";
import { mayStartAt, timetableOf } from "../rules/hours.ts";
import { LATE_START_SECONDS } from "../rules/timings/attempts.ts";
import { CLOCK_SKEW_MS, SEND_WITHIN_MS } from "../rules/timings/gates.ts";
import { readsBody } from "../rules/weight-source.ts";
import { sleepUntil } from "../runtime/clock.ts";
import { outgoingRequest } from "../sending/outgoing-request.ts";
import { qstashRequest } from "../sending/qstash-request.ts";
import type { Secret } from "../sending/request-secrets.ts";
import type { SendResult } from "../sending/sender.ts";
import { TO_THE_END_MS } from "../store/races.ts";
import { persevereWith, saveTrigger } from "../store/triggers.ts";
import { withWholeBody } from "../triggers/kept-responses.ts";
import { type Attempt, isTooLateToSend } from "./attempt.ts";
import type { Additions } from "./attempt-secrets.ts";
import { isStillAllowed } from "./check-again.ts";
import { followUp } from "./follow-up.ts";
import type { Invocation } from "./invocation.ts";
import { recordResult } from "./record-ending.ts";
import { takeJobSlots } from "./take-job-slots.ts";

const SLOW_CONNECT = `Connecting took over ${SEND_WITHIN_MS / 1000}s, the longest that a rate limit keeps room for a request`;

async function send(invocation: Invocation, attempt: Attempt, additions: Additions): Promise<SendResult> {
  const { pending, running, body, settings, config, notBefore, permits } = attempt;
  const { services } = invocation;
  const { clock, random } = services;
  const startedAt = Math.max(clock.now(), notBefore);
  const timetable = timetableOf(config.index, pending.definition);
  if (!mayStartAt(timetable, startedAt)) return { kind: "withheld" };
  const { errorMessage, tagSecrets } = additions;
  if (errorMessage !== undefined) {
    // It counts as a start, as a failed connection does, so a backlog fails no faster than it would be sent.
    await sleepUntil(clock, startedAt);
    new StartCounter(clock, invocation.tasks, permits).countNow();
    return { kind: "failure", startedAt, endedAt: startedAt, errorMessage };
  }
  const isClaimOld = startedAt - (running.execution?.startedAt ?? 0) > LATE_START_SECONDS * 1000;
  if (isClaimOld || isTooLateToSend(invocation, attempt, startedAt)) return { kind: "withheld" };
  // A claim that had to be read back may show a later edit, which the body and the credentials are not for.
  const { method, url, headers } = pending.definition;
  const stored = { method, url, headers, body };
  const realTime = clock.realTimeOf?.(startedAt) ?? startedAt;
  const credited = additions.credential ? await additions.credential.applyTo(stored, realTime) : stored;
  const request = pending.definition.qstash
    ? qstashRequest(credited, running, config.head.qstashKeys, realTime)
    : outgoingRequest(credited, {
        secrets: config.signingSecrets,
        tagSecrets,
        ownHeaders: [...attemptHeaders(running), ...ackHeaders(running, () => services.settings("apiUrl"))],
        webhookId: webhookIdOf(pending),
        traceId: running.execution && traceIdOf(running.execution.id),
        now: realTime,
        random,
      });

  const starts = new StartCounter(clock, invocation.tasks, permits);
  let isPastDeadline = false;
  const result = await invocation.sender.send({
    request,
    timeoutSeconds: settings.timeoutSeconds,
    notBefore,
    readsWholeBody:
      pending.definition.keepResponse ||
      permits.some(({ weightFrom }) => weightFrom && readsBody(weightFrom)),
    isStillWanted() {
      const answer = isStillAllowed(invocation, attempt);
      // The sender stops waiting for it at the timeout, and no call may be left running when Lambda freezes.
      invocation.tasks.spawn("Checking an attempt again", () => answer);
      return answer;
    },
    mayWrite() {
      const now = clock.now();
      isPastDeadline = permits.some(({ isRated, sendBy }) => isRated && now > sendBy);
      const isStillOurs = now < (running.lease?.reapAt ?? 0) - 1000;
      const isHeld = permits.some((permit) => permit.isHeld());
      return (
        isStillOurs && !isPastDeadline && !isHeld && !isExpiredAt(running, now) && mayStartAt(timetable, now)
      );
    },
    onFlushed: (at) => starts.leftBy(at),
    onStatus(at, head) {
      starts.countNow();
      // The body may take long, and a 429 must stop the tag now.
      for (const permit of permits) {
        permit.answered(answerOf(head, at + CLOCK_SKEW_MS));
        permit.weigh(head.headers);
      }
    },
  });
  if (result.kind === "withheld" && !isPastDeadline) starts.stop();
  else starts.countNow();
  if (result.kind === "response")
    for (const permit of permits) permit.weigh(result.response.headers, result.wholeBody);
  return isPastDeadline
    ? { kind: "failure", startedAt, endedAt: clock.now(), errorMessage: SLOW_CONNECT }
    : result;
}

async function withBodyKept(
  { services }: Invocation,
  running: DeliveryRecord,
  result: SendResult & { secrets?: Secret[] },
): Promise<SendResult> {
  if (result.kind !== "response" || !result.wholeBody) return result;
  const body = { bytes: result.wholeBody, secrets: result.secrets ?? [] };
  // The result matters more, and must be stored before the lease ends.
  const stopAt = (running.lease?.reapAt ?? 0) - LATE_START_SECONDS * 1000;
  return { ...result, response: await withWholeBody(services, running, result.response, body, stopAt) };
}

/** Sends a claimed attempt and records how it went, unless the reaper has closed it first. */
export async function sendAttempt(invocation: Invocation, attempt: Attempt): Promise<void> {
  const { services } = invocation;
  const { pending, running } = attempt;
  const hasSlots = await takeJobSlots(invocation, attempt, "capped");
  const additions = hasSlots && (await invocation.secrets.additionsFor(attempt.config, pending));
  const sent: SendResult =
    !additions || running.lease?.isCancelled || !(await isStillAllowed(invocation, attempt))
      ? { kind: "withheld" }
      : invocation.secrets.resultToRecord(
          await send(invocation, attempt, additions),
          additions,
          pending,
          running.execution?.ackSecret,
        );
  const isJobTaken = running.lease?.job && sent.kind === "response" && isAccepted(sent.response);
  if (isJobTaken) invocation.tasks.spawn("Counting a job", () => takeJobSlots(invocation, attempt, "others"));
  for (const permit of attempt.permits) {
    if (sent.kind === "failure") permit.answered(answerOf(undefined, sent.endedAt));
    permit.ended();
  }
  const result =
    pending.definition.keepResponse && !isJobTaken ? await withBodyKept(invocation, running, sent) : sent;
  const record = async (trigger: TriggerRecord | undefined): Promise<void> => {
    if (!trigger || trigger.kind === "recurring") return;
    const { execution } = trigger;
    // Our own earlier write may be why it is no longer running, and then what follows from it is still to do.
    if (!trigger.lease || !execution || execution.id !== running.execution?.id)
      return followUp(invocation, trigger);
    if (result.kind === "withheld") {
      const takenBack = await saveTrigger(services, unclaimed(trigger, pending, services.clock.now()));
      return followUp(invocation, takenBack);
    }
    const wasHeldBack =
      pending.place !== undefined || attempt.notBefore > Math.max(pending.next.at, running.updatedAt);
    const lateMs = Math.max(0, result.startedAt - Math.max(pending.next.at, pending.updatedAt));
    await recordResult(invocation, trigger, execution, result, wasHeldBack ? undefined : lateMs);
  };
  await invocation.pacer.result(() => persevereWith(services, running, record, TO_THE_END_MS));
}
