import type { ScheduleReply } from "../contract/replies.ts";
import { owes } from "../model/follow-ups.ts";
import { isEditable, type TriggerRecord } from "../model/trigger.ts";
import { newId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { isNewlyNamed, saveCustomKey } from "../store/custom-keys.ts";
import { LostRace, retryRaces } from "../store/races.ts";
import { cancelRecord } from "../triggers/cancel.ts";
import { logUnsent } from "../triggers/log-unsent.ts";
import { saveEdit } from "../triggers/save-edit.ts";
import { saveWaiting } from "../triggers/save-waiting.ts";
import { syncInstance } from "../triggers/sync-instance.ts";
import { created, edited } from "./apply-submission.ts";
import { withinLatest, withoutSpentLatest } from "./latest-time.ts";
import { fenceOff } from "./move-custom-key.ts";
import type { Budget } from "./quota-budget.ts";
import type { Plan } from "./submissions.ts";
import {
  type Found,
  findOwners,
  isOwnWork,
  needsNewTrigger,
  requireEditable,
  type Submission,
} from "./submissions.ts";

export interface Stored {
  trigger: TriggerRecord;
  operation: ScheduleReply["operation"];
}

export interface Scheduling {
  services: Services;
  projectId: string;
  budget: Budget;
}

/** As many as keep the key within one write unit. */
const MOST_FORMER_OWNERS = 8;

/** The key names an id first. Whoever gets there first creates that trigger, and the others edit it. */
async function idForNewTrigger(
  scheduling: Scheduling,
  submission: Submission,
  { key, owner, claimant, isIdTaken }: Found,
): Promise<string> {
  const { services, projectId } = scheduling;
  const { customKey } = submission.input;
  if (customKey === undefined) return submission.id;
  const now = services.clock.now();
  if (claimant) await fenceOff(services, claimant);
  else if (key && !owner && isNewlyNamed(key, now)) return key.triggerId;

  if (owner && isEditable(owner)) await cancelRecord(services, owner);
  else if (owner?.kind === "recurring" && owes(owner, "instance")) await syncInstance(services, owner);
  const triggerId = isIdTaken || owner?.id === submission.id ? newId(now, services.random) : submission.id;
  const former: [string, string][] = owner ? [[owner.definedBy ?? owner.createdBy ?? "", owner.id]] : [];
  const formerOwners = [...former, ...(key?.formerOwners ?? [])].slice(0, MOST_FORMER_OWNERS);
  const named = {
    ...key,
    projectId,
    customKey,
    triggerId,
    namedAt: now,
    formerOwners,
    wasCancelled: undefined,
  };
  const { timing } = submission;
  await saveCustomKey(services, named, timing.kind === "one-shot" ? timing.at : Infinity);
  return triggerId;
}

async function create(scheduling: Scheduling, submission: Submission, found: Found): Promise<TriggerRecord> {
  const { services, projectId, budget } = scheduling;
  await budget.spendOne();
  try {
    const id = await idForNewTrigger(scheduling, submission, found);
    const trigger = created(
      withinLatest(submission),
      { projectId, id },
      services.clock.now(),
      services.random,
    );
    const saved = await saveWaiting(services, trigger, submission.input.request.body);
    logUnsent(services, saved);
    return saved;
  } catch (error) {
    if (error instanceof LostRace) budget.unspendOne();
    throw error;
  }
}

async function tryCreateOrEdit(scheduling: Scheduling, { submission, found }: Plan): Promise<Stored> {
  if (needsNewTrigger(submission, found))
    return { trigger: await create(scheduling, submission, found), operation: "schedule" };
  const { owner, isUnchanged } = found;
  if (owner && isUnchanged) return { trigger: owner, operation: "unchanged" };
  if (!isOwnWork(submission, owner)) {
    const { services } = scheduling;
    const before = requireEditable(submission, found);
    const after = edited(withoutSpentLatest(before), withinLatest(submission, before), services.clock.now());
    const trigger = await saveEdit(services, before, after, submission.input.request.body);
    return { trigger, operation: "reschedule" };
  }
  if (owner.createdBy !== submission.token) return { trigger: owner, operation: "reschedule" };
  scheduling.budget.countFound();
  return { trigger: owner, operation: "schedule" };
}

/** Creates or edits the submission's trigger. The caller sends its wake-up. */
export async function createOrEdit(scheduling: Scheduling, { submission, found }: Plan): Promise<Stored> {
  const { services, projectId } = scheduling;
  const { trigger, operation } = await retryRaces(services, async (isRepeat) => {
    const [current = found] = isRepeat ? await findOwners(services, projectId, [submission], true) : [];
    return tryCreateOrEdit(scheduling, { submission, found: current });
  });
  return {
    trigger: trigger.kind === "recurring" ? (await syncInstance(services, trigger)).trigger : trigger,
    operation,
  };
}
