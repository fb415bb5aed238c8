import { isDeepStrictEqual } from "node:util";
import { blankFor } from "../model/erasure.ts";
import { isCancellable, isEditable, shownStatusOf, type TriggerRecord } from "../model/trigger.ts";
import { parseTimeExpression } from "../rules/time-expression.ts";
import { refuseChangeOfKind } from "../rules/timing.ts";
import { allFinished, mapConcurrently } from "../runtime/concurrency.ts";
import { ApiError } from "../runtime/errors.ts";
import { isId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { hasBody } from "../store/bodies.ts";
import { type CustomKeyRecord, ownerOf, readCustomKeys } from "../store/custom-keys.ts";
import { readErased } from "../store/erasures.ts";
import { readTriggers } from "../store/triggers.ts";
import { comparableHeaders, type Submission } from "./submissions.ts";

const BODIES_AT_ONCE = 16;

/** A submission, and what the table holds of it. */
export interface Plan {
  submission: Submission;
  key?: CustomKeyRecord;
  /** The trigger that the submission names, by id or by key, or that an earlier try of the call made for it. */
  owner?: TriggerRecord;
  /** The trigger that the key names, if that does not have the key. */
  claimant?: TriggerRecord;
  isIdTaken?: boolean;
  /** The key's trigger is to be kept, or has sent this very request for this very time, or is sending it. */
  isUnchanged?: boolean;
}

export function isOwnWork(submission: Submission, owner: TriggerRecord | undefined): owner is TriggerRecord {
  return (
    owner !== undefined && (owner.createdBy === submission.token || owner.definedBy === submission.token)
  );
}

function isSameKind({ timing }: Submission, owner: TriggerRecord): boolean {
  return (timing.kind === "recurring") === (owner.kind === "recurring");
}

export function needsNewTrigger({ submission, owner, isUnchanged }: Plan): boolean {
  if (submission.input.triggerId !== undefined || isUnchanged) return false;
  if (owner === undefined) return true;
  return !(isEditable(owner) && isSameKind(submission, owner)) && !isOwnWork(submission, owner);
}

/** The trigger that the submission would edit, or a refusal that says why it cannot. */
export function requireEditable({ submission, owner }: Plan): TriggerRecord {
  const { nameOf } = submission.input;
  const field = nameOf("triggerId");
  if (!owner || owner.isErased) throw new ApiError("NotFound", `${field} names no trigger`, { field });
  if (!isEditable(owner)) {
    const message = `${field} names a trigger that is ${owner.status}, and can no longer be edited`;
    throw new ApiError("Gone", message, { field });
  }
  return isSameKind(submission, owner) ? owner : refuseChangeOfKind(owner, nameOf("scheduledAt"));
}

function isKept({ settings }: Submission, owner: TriggerRecord | undefined): boolean {
  if (settings.ifExists !== "keep" || !owner) return false;
  return isCancellable(owner) && owner.status !== "skipped";
}

/** A time counted from `now` asks for a new request at each call, even where two calls fall in one second. */
async function isSentBy(
  services: Services,
  { input, timing, settings }: Submission,
  owner: TriggerRecord | undefined,
): Promise<boolean> {
  if (input.customKey === undefined || timing.kind !== "one-shot" || owner?.kind !== "one-shot") return false;
  const { request } = input;
  const { definition } = owner;
  return (
    ["running", "completed"].includes(shownStatusOf(owner)) &&
    owner.scheduledAt === Math.min(timing.at, settings.latestAt ?? Infinity) &&
    parseTimeExpression(input.scheduledAt, input.nameOf("scheduledAt")).start !== "now" &&
    definition.method === request.method &&
    definition.url === request.url &&
    isDeepStrictEqual(comparableHeaders(definition.headers), comparableHeaders(request.headers)) &&
    hasBody(services, definition, request.body)
  );
}

/** Throws `LostRace`. `mayBeStored` also looks under each submission's own id, where an earlier try may have put it. */
export async function findOwners(
  services: Services,
  projectId: string,
  submissions: Submission[],
  mayBeStored: boolean,
): Promise<Plan[]> {
  const readById = async (ids: string[]) =>
    new Map((await readTriggers(services, projectId, ids)).map((trigger) => [trigger?.id, trigger]));
  const customKeys = submissions.flatMap(({ input }) => input.customKey ?? []);
  const [keyRecords, stored] = await allFinished([
    readCustomKeys(services, projectId, customKeys),
    readById(mayBeStored ? submissions.map(({ id }) => id) : []),
  ]);
  const keys = new Map(customKeys.map((customKey, at) => [customKey, keyRecords[at]]));
  const keyOf = ({ input }: Submission): CustomKeyRecord | undefined =>
    input.customKey === undefined ? undefined : keys.get(input.customKey);
  const namedId = (submission: Submission): string =>
    submission.input.triggerId ?? keyOf(submission)?.triggerId ?? "";
  const formerId = (submission: Submission): string =>
    keyOf(submission)?.formerOwners?.find(([token]) => token === submission.token)?.[1] ?? "";
  const named = await readById([...submissions.map(namedId), ...submissions.map(formerId)].filter(isId));

  // Read last: an erasure leaves its tombstone before it removes the trigger.
  const repeated = submissions.flatMap(({ isRepeat, token }) => (isRepeat ? token : []));
  const erased = await readErased(services, projectId, repeated);
  const erasedWork = ({ id, token, askedAt }: Submission): TriggerRecord | undefined =>
    erased.has(token) ? { ...blankFor({ projectId, id }, askedAt), createdBy: token } : undefined;

  return mapConcurrently(submissions, BODIES_AT_ONCE, async (submission) => {
    const underOwnId = stored.get(submission.id);
    const ownWork = [underOwnId, named.get(formerId(submission))].find((trigger) =>
      isOwnWork(submission, trigger),
    );
    const [key, trigger] = [keyOf(submission), named.get(namedId(submission))];
    const owner = ownWork ?? erasedWork(submission) ?? (key ? ownerOf(key, trigger) : trigger);
    return {
      submission,
      key,
      owner,
      claimant: owner ? undefined : trigger,
      isUnchanged:
        !isOwnWork(submission, owner) &&
        (isKept(submission, owner) || (await isSentBy(services, submission, owner))),
      isIdTaken: underOwnId !== undefined,
    };
  });
}
