import { type GivenTime, rescheduled, scheduled } from "../model/edits.ts";
import { retimed } from "../model/retime.ts";
import { type Definition, type DeliveryRecord, isPending, type TriggerRecord } from "../model/trigger.ts";
import { isMissed } from "../rules/missed-times.ts";
import { runDelayMsOf } from "../rules/spread.ts";
import { expiryOfRun } from "../rules/timing.ts";
import type { Settings } from "../rules/trigger-fields.ts";
import { editedSettings } from "../rules/trigger-settings.ts";
import { newId } from "../runtime/ids.ts";
import type { Random } from "../runtime/random.ts";
import { type Submission, spreadFor } from "./submissions.ts";

/** Creating and editing, as pure functions. */

/** The body is filled in as the trigger is saved. */
function definitionOf({ input, timing, settings }: Submission, stored: Settings = {}): Definition {
  const { method, url, headers } = input.request;
  const { tags, weights, runDelaySeconds, qstash } = input;
  const bodySize = input.request.body.length;
  return {
    method,
    url,
    headers,
    body: "",
    bodySize,
    tags,
    weights,
    ...editedSettings(stored, settings),
    timezone: timing.timezone,
    runDelaySeconds,
    qstash,
  };
}

export function givenTimeOf(
  timing: { at: number; isPast: boolean },
  runMissed: boolean | undefined,
  askedAt: number,
): GivenTime {
  return {
    at: timing.at,
    isFuture: timing.at > askedAt,
    isMissed: isMissed(timing, runMissed, askedAt),
    isSkipWanted: runMissed === false,
  };
}

/** The call as if it had asked for no later time than `latestAt`. One that a pending `owner` has outranks the call's own. */
function withinLatest(asked: Submission, owner?: TriggerRecord): Submission {
  const { input, timing, settings } = asked;
  const stored = input.customKey !== undefined && isPending(owner) ? owner.definition.latestAt : undefined;
  const at = stored ?? settings.latestAt;
  if (timing.kind !== "one-shot" || at === undefined || timing.at <= at) return asked;
  const expiresAt =
    input.expiresAt === undefined ? undefined : expiryOfRun(input.expiresAt, timing.timezone, at);
  return { ...asked, timing: { ...timing, at, expiresAt } };
}

export function created(
  submission: Submission,
  name: { projectId: string; id: string },
  now: number,
  random: Random,
): TriggerRecord {
  const { input, timing, declaredAs } = withinLatest(submission);
  const { customKey } = input;
  const common = {
    projectId: name.projectId,
    id: name.id,
    createdAt: now,
    updatedAt: now,
    definition: definitionOf(submission),
    revision: 1,
    createdBy: submission.token,
    customKey,
    declaredAs,
    callerTraceId: input.callerTraceId,
  };
  if (timing.kind === "recurring") {
    const spreadMs = runDelayMsOf(input, common);
    const at = timing.firstRunAt + (spreadMs ?? 0);
    return {
      ...common,
      kind: "recurring",
      status: "active",
      schedule: timing.schedule,
      scheduledSince: timing.startsAt,
      endOfCount: timing.endOfCount,
      spreadMs,
      expiresAt: input.expiresAt,
      overlap: input.overlap && "skip",
      pending: { id: newId(now + 1, random), at, isPaidFor: true },
    };
  }
  const { at, expiresAt } = timing;
  const trigger: DeliveryRecord = {
    kind: "one-shot",
    status: "registered",
    scheduledAt: at,
    expiresAt,
    spreadMs: timing.spreadMs,
    turn: 0,
    ...common,
  };
  return scheduled(trigger, givenTimeOf(timing, input.runMissed, submission.askedAt), now);
}

export function edited(trigger: TriggerRecord, submission: Submission, now: number): TriggerRecord {
  const { input, timing, token, declaredAs } = spreadFor(withinLatest(submission, trigger), trigger);
  // A skipped trigger can be edited too, but its `latestAt` was for calls that are over.
  const stored = isPending(trigger) ? trigger.definition : { ...trigger.definition, latestAt: undefined };
  const definition = definitionOf(submission, stored);
  const common = { definition, definedBy: token, declaredAs, callerTraceId: input.callerTraceId };
  if (trigger.kind === "recurring" && timing.kind === "recurring") {
    const { schedule } = timing;
    if (schedule !== trigger.schedule) definition.startsAt = submission.settings.startsAt;
    const fields = { schedule, expiresAt: input.expiresAt, overlap: input.overlap && ("skip" as const) };
    return retimed(trigger, { ...trigger, ...common, ...fields }, now);
  }
  if (trigger.kind === "recurring" || timing.kind === "recurring")
    throw new Error("An edit keeps a trigger's kind");

  const redefined = { ...trigger, ...common, expiresAt: timing.expiresAt, spreadMs: timing.spreadMs };
  return rescheduled(redefined, givenTimeOf(timing, input.runMissed, submission.askedAt), now);
}
