import { isDeepStrictEqual } from "node:util";
import { blankFor } from "../model/erasure.ts";
import {
  type Definition,
  isCancellable,
  isEditable,
  shownStatusOf,
  type TriggerRecord,
} from "../model/trigger.ts";
import { refuseField } from "../rules/refusal.ts";
import { spreadMsOf, spreadTime } from "../rules/spread.ts";
import { parseTimeExpression } from "../rules/time-expression.ts";
import { resolveStoredTiming, type Timing } from "../rules/timing.ts";
import type { Settings } from "../rules/trigger-fields.ts";
import type { HeaderList, TriggerInput } from "../rules/trigger-input.ts";
import { settingsOfInput } from "../rules/trigger-settings.ts";
import { compareText } from "../runtime/collections.ts";
import { allFinished, mapConcurrently } from "../runtime/concurrency.ts";
import { ApiError } from "../runtime/errors.ts";
import { digest, idFromSeed, isId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { hasBody } from "../store/bodies.ts";
import { type CustomKeyRecord, ownerOf, readCustomKeys } from "../store/custom-keys.ts";
import { readErased } from "../store/erasures.ts";
import { readTriggers } from "../store/triggers.ts";
import type { Call } from "../triggers/idempotent-calls.ts";

const BODIES_AT_ONCE = 16;

export interface TimedInput {
  input: TriggerInput & Pick<Definition, "qstash">;
  timing: Timing;
  settings: Settings;
  /** Why it cannot be stored now. Only `/declare` gets this far, where an unchanged item need not be stored. */
  refusal?: unknown;
}

/** One trigger that a call asks for. */
export interface Submission extends TimedInput {
  /** The id that it gets if it is new. */
  id: string;
  /** Stamped on the trigger, so that a repeat of the call knows its own work. */
  token: string;
  /** The `now` by which its times were resolved. */
  askedAt: number;
  /** An earlier try of the call may have stored it. */
  isRepeat: boolean;
  /** Set by `/declare`. */
  declaredAs?: string;
}

/** What the table holds of a submission. */
export interface Found {
  key?: CustomKeyRecord;
  /** The trigger that the submission names, by id or by key, or that an earlier try of the call made for it. */
  owner?: TriggerRecord;
  /** The trigger that the key names, if that does not have the key. */
  claimant?: TriggerRecord;
  isIdTaken?: boolean;
  /** The key's trigger is to be kept, or has sent this very request for this very time, or is sending it. */
  isUnchanged?: boolean;
}

export function withTimingOrRefusal(input: TriggerInput, now: number): TimedInput {
  const { timing, refusal } = resolveStoredTiming(input, now, input.nameOf);
  return { input, timing, refusal, settings: settingsOfInput(input, timing, now) };
}

export interface Plan {
  submission: Submission;
  found: Found;
}

export function withTimings(inputs: TriggerInput[], now: number): TimedInput[] {
  return inputs.map((input) => {
    const timed = withTimingOrRefusal(input, now);
    if (timed.refusal) throw timed.refusal;
    return timed;
  });
}

/** With a single time delayed by its spread, as that of the trigger with this name. */
export function spreadFor(submission: Submission, name: { id: string; customKey?: string }): Submission {
  const { input, timing, askedAt, refusal } = submission;
  if (timing.kind === "recurring" || !input.spreadSeconds || refusal) return submission;
  const spreadMs = spreadMsOf(input.spreadSeconds, name);
  return { ...submission, timing: spreadTime(timing, spreadMs, input.expiresAt, askedAt) };
}

/** Its id and token follow from the call and its place in it. */
export function submissionOf(
  { now, seed, isRepeat }: Pick<Call, "now" | "seed" | "isRepeat">,
  timed: TimedInput,
  index: number,
): Submission {
  const id = idFromSeed(now, seed, index);
  const submission = { id, token: `${seed}${index}`, askedAt: now, isRepeat, ...timed };
  return spreadFor(submission, { id: timed.input.triggerId ?? id, customKey: timed.input.customKey });
}

export function submissionsOf(call: Call, inputs: TimedInput[]): Submission[] {
  return inputs.map((timed, index) => submissionOf(call, timed, index));
}

function comparable(headers: HeaderList): HeaderList {
  return headers
    .map(([name, value]): HeaderList[number] => [name.toLowerCase(), value])
    .sort(([a], [b]) => compareText(a, b));
}

/** Equal for two inputs that ask for the same, with times as written and headers and tags in any order. */
export function fingerprintOf({
  request,
  tags,
  nameOf: _nameOf,
  callerTraceId: _trace,
  ...rest
}: TriggerInput): string {
  const headers = comparable(request.headers);
  // Stored fingerprints were made with `false` where the call left it out.
  const fields = { ...rest, runMissed: rest.runMissed ?? false };
  const given = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => compareText(a, b));
  return digest(JSON.stringify([request.method, request.url, headers, tags.toSorted(), given]), request.body);
}

export function isOwnWork(submission: Submission, owner: TriggerRecord | undefined): owner is TriggerRecord {
  return (
    owner !== undefined && (owner.createdBy === submission.token || owner.definedBy === submission.token)
  );
}

function isSameKind({ timing }: Submission, owner: TriggerRecord): boolean {
  return (timing.kind === "recurring") === (owner.kind === "recurring");
}

export function needsNewTrigger(submission: Submission, { owner, isUnchanged }: Found): boolean {
  if (submission.input.triggerId !== undefined || isUnchanged) return false;
  if (owner === undefined) return true;
  return !(isEditable(owner) && isSameKind(submission, owner)) && !isOwnWork(submission, owner);
}

/** The trigger that the submission would edit, or a refusal that says why it cannot. */
export function requireEditable(submission: Submission, { owner }: Found): TriggerRecord {
  const { nameOf } = submission.input;
  const field = nameOf("triggerId");
  if (!owner || owner.isErased) throw new ApiError("NotFound", `${field} names no trigger`, { field });
  if (!isEditable(owner)) {
    throw new ApiError(
      "Gone",
      `${field} names a trigger that is ${owner.status}, and can no longer be edited`,
      { field },
    );
  }
  if (isSameKind(submission, owner)) return owner;
  const wanted =
    owner.kind === "recurring"
      ? "cron(...), rate(...) or rrule(...), as the trigger is recurring"
      : "a time, as the trigger is not recurring";
  refuseField(nameOf("scheduledAt"), `must be ${wanted}`);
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
    isDeepStrictEqual(comparable(definition.headers), comparable(request.headers)) &&
    hasBody(services, definition, request.body)
  );
}

/** Throws `LostRace`. `mayBeStored` also looks under each submission's own id, where an earlier try may have put it. */
export async function findOwners(
  services: Services,
  projectId: string,
  submissions: Submission[],
  mayBeStored: boolean,
): Promise<Found[]> {
  const readById = async (ids: string[]): Promise<Map<string, TriggerRecord | undefined>> => {
    const triggers = await readTriggers(services, projectId, ids);
    return new Map(ids.map((id, at) => [id, triggers[at]]));
  };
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
  const erased = await readErased(
    services,
    projectId,
    submissions.flatMap(({ isRepeat, token }) => (isRepeat ? token : [])),
  );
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
