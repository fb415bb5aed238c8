import type { Definition } from "../model/trigger.ts";
import { spreadMsOf, spreadTime } from "../rules/spread.ts";
import { resolveStoredTiming, type Timing } from "../rules/timing.ts";
import type { Settings } from "../rules/trigger-fields.ts";
import type { HeaderList, TriggerInput } from "../rules/trigger-input.ts";
import { settingsOfInput } from "../rules/trigger-settings.ts";
import { compareText } from "../runtime/collections.ts";
import { digest, idFromSeed } from "../runtime/ids.ts";
import type { Call } from "../triggers/idempotent-calls.ts";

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

export function withTimingOrRefusal(input: TriggerInput, now: number): TimedInput {
  const { timing, refusal } = resolveStoredTiming(input, now, input.nameOf);
  return { input, timing, refusal, settings: settingsOfInput(input, timing, now) };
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

export function comparableHeaders(headers: HeaderList): HeaderList {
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
  const headers = comparableHeaders(request.headers);
  // Stored fingerprints were made with `false` where the call left it out.
  const fields = { ...rest, runMissed: rest.runMissed ?? false };
  const given = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => compareText(a, b));
  return digest(JSON.stringify([request.method, request.url, headers, tags.toSorted(), given]), request.body);
}
