import { isPending, type TriggerRecord } from "../model/trigger.ts";
import { expiryOfRun } from "../rules/timing.ts";
import type { Submission } from "./submissions.ts";

/** `latestAt` bounds how long calls with a custom key can put a trigger off. */

/** The call as if it had asked for no later time than that. One that a pending `owner` has outranks the call's own. */
export function withinLatest(asked: Submission, owner?: TriggerRecord): Submission {
  const { input, timing, settings } = asked;
  const stored = input.customKey !== undefined && isPending(owner) ? owner.definition.latestAt : undefined;
  const at = stored ?? settings.latestAt;
  if (timing.kind !== "one-shot" || at === undefined || timing.at <= at) return asked;
  const expiresAt =
    input.expiresAt === undefined ? undefined : expiryOfRun(input.expiresAt, timing.timezone, at);
  return { ...asked, timing: { ...timing, at, expiresAt } };
}

/** A skipped trigger can be edited too, but its `latestAt` was for calls that are over. */
export function withoutSpentLatest(owner: TriggerRecord): TriggerRecord {
  return isPending(owner) ? owner : { ...owner, definition: { ...owner.definition, latestAt: undefined } };
}
