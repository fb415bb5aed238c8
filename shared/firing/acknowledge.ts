import { timingSafeEqual } from "node:crypto";
import type { Ack } from "../contract/ack-endpoints.ts";
import { MAX_PROGRESS_BYTES } from "../contract/size-limits.ts";
import { awaitingAck, jobNameIn, needsWakeUp } from "../model/job.ts";
import { RECORDED_BODY_BYTES } from "../model/response.ts";
import { type AttemptResult, finished } from "../model/transitions.ts";
import { type DeliveryRecord, type ExecutionRecord, isSuccess } from "../model/trigger.ts";
import { ACCEPTED, headOfAck } from "../rules/answers.ts";
import { refuseField } from "../rules/refusal.ts";
import { allFinished } from "../runtime/concurrency.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { maskSecrets } from "../sending/mask-secrets.ts";
import type { Secret } from "../sending/request-secrets.ts";
import { readExecutionsOf } from "../store/executions.ts";
import { retryRaces } from "../store/races.ts";
import { readTrigger, saveTrigger } from "../store/triggers.ts";
import { withHours } from "../triggers/keep-hours.ts";
import { withWholeBody } from "../triggers/kept-responses.ts";
import { withNewsNoted } from "../triggers/note-bad-news.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { AttemptStats } from "./attempt-stats.ts";
import { secretsOfJob } from "./job-secrets.ts";

/** What a job's worker says. Each is one write of the trigger, so of all that race to end an attempt, one does. */

const unknownUrl = () => new ApiError("NotFound", "This is not the Duecall-Ack-Url of any attempt");
const attemptOver = () => new ApiError("Gone", "The attempt has ended, so its work may stop");

async function findJob(
  services: Services,
  token: string,
): Promise<{ trigger: DeliveryRecord; execution: ExecutionRecord }> {
  const name = jobNameIn(token);
  if (!name) throw unknownUrl();
  const trigger = await readTrigger(services, name);
  if (!trigger || trigger.isErased) throw attemptOver();
  const [found] = await readExecutionsOf(services, trigger, {
    beforeAttempt: name.attemptNumber + 1,
    limit: 1,
  });
  const execution = found?.execution.attemptNumber === name.attemptNumber ? found.execution : undefined;
  const isOwn =
    execution?.ackSecret && timingSafeEqual(Buffer.from(execution.ackSecret), Buffer.from(name.secret));
  if (!isOwn || trigger.kind === "recurring") throw unknownUrl();
  return { trigger, execution };
}

function resultOf(
  secrets: Secret[],
  startedAt: number,
  { outcome, body, retry }: Ack,
  now: number,
): AttemptResult {
  const text = Buffer.from(maskSecrets(body ?? "", secrets)).toString("utf8", 0, RECORDED_BODY_BYTES);
  return {
    startedAt,
    // By this function's clock, a quick worker can be done before its request has left.
    endedAt: Math.max(now, startedAt),
    response: { status: ACCEPTED, headers: {}, body: text, size: Buffer.byteLength(body ?? "") },
    errorMessage: outcome === "failed" ? "The target acknowledged the job as failed" : undefined,
    judgedAs: headOfAck(outcome === "succeeded", retry ?? true),
  };
}

/** A repeat changes nothing, and is answered as the first was. */
export async function acknowledge(services: Services, token: string, ack: Ack): Promise<void> {
  const stats = new AttemptStats(services);
  const saved = await retryRaces(services, async () => {
    const { trigger, execution } = await findJob(services, token);
    if (execution.isAcknowledged && isSuccess(execution) === (ack.outcome === "succeeded")) return trigger;
    if (execution.endedAt !== undefined) throw attemptOver();
    const secrets = ack.body ? await secretsOfJob(services, trigger, execution) : [];
    const now = services.clock.now();
    const acknowledged = { ...execution, isAcknowledged: true as const };
    const result = resultOf(secrets, execution.startedAt, ack, now);
    if (trigger.definition.keepResponse && result.response) {
      const body = { bytes: Buffer.from(ack.body ?? ""), secrets };
      result.response = await withWholeBody(services, trigger, result.response, body);
    }
    const ending = finished(awaitingAck(trigger, now), acknowledged, result, services.random.fraction());
    const stored = await saveTrigger(
      services,
      await withNewsNoted(services, await withHours(services, ending)),
    );
    stats.note(stored, stored.execution ?? acknowledged, undefined);
    return stored;
  });
  await allFinished([!saved.lease && wakeTriggers(services, [saved]), stats.flush()]);
}

export async function noteHeartbeat(
  services: Services,
  token: string,
  progress: unknown,
): Promise<{ cancelled: boolean }> {
  const json = progress === undefined ? undefined : JSON.stringify(progress);
  const size = Buffer.byteLength(json ?? "");
  if (size > MAX_PROGRESS_BYTES)
    refuseField("progress", `is ${size} bytes as JSON; the limit is ${MAX_PROGRESS_BYTES}`);
  const saved = await retryRaces(services, async () => {
    const { trigger, execution } = await findJob(services, token);
    if (execution.endedAt !== undefined) throw attemptOver();
    const secrets = json?.includes('"') ? await secretsOfJob(services, trigger, execution) : [];
    // Inside a string, where a mask leaves the JSON whole.
    const shown = json?.replace(/"(?:[^"\\]|\\.)*"/g, (text) =>
      JSON.stringify(maskSecrets(JSON.parse(text), secrets)),
    );
    const beating = { ...trigger, execution: { ...execution, progress: shown ?? execution.progress } };
    return saveTrigger(services, awaitingAck(beating, services.clock.now()));
  });
  if (needsWakeUp(saved, services.clock.now())) await wakeTriggers(services, [saved]);
  return { cancelled: saved.lease?.isCancelled === true };
}
