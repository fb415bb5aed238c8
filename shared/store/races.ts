import type { ConditionalCheckFailedException } from "@aws-sdk/client-dynamodb";
import { PATIENCE_MS } from "../rules/timings/attempts.ts";
import type { Services } from "../runtime/services.ts";
import { LAMBDA_MAX_SECONDS } from "../topology.ts";

/**
 * The item is no longer as it was read. Rarely, the change is the caller's own: the SDK repeats a write whose
 * reply was lost, and someone else wrote in between. So a step must notice that it has already happened.
 */
export class LostRace extends Error {
  override readonly name = "LostRace";
}

/** Only a write whose first and only try failed its condition is sure to have changed nothing. */
export function mayHaveLanded(error: unknown): boolean {
  const refusal =
    error instanceof LostRace ? (error.cause as ConditionalCheckFailedException | undefined) : undefined;
  return refusal?.$metadata.attempts !== 1;
}

const afterDoubtfulWrite = new WeakSet<object>();

/** Whether the step that threw this may have met its own earlier write, as a second cancel would. */
export function followsDoubtfulWrite(error: Error): boolean {
  return afterDoubtfulWrite.has(error);
}

const MOST_RACES = 40;
const LEAST_REPEATS = 6;
const LONGEST_WAIT_MS = 3000;

/** For a step that nobody else could finish: until Lambda ends the invocation, and as long in the long lane. */
export const TO_THE_END_MS = LAMBDA_MAX_SECONDS * 1000;

export function backOff(services: Services, tries: number, baseMs = 4, longestMs = 400): Promise<void> {
  return services.clock.sleep(
    Math.ceil(services.random.fraction() * Math.min(baseMs * 2 ** tries, longestMs)),
  );
}

/** Repeats a read-then-write step until it wins. */
export async function retryRaces<T>(services: Services, step: (isRepeat: boolean) => Promise<T>): Promise<T> {
  let isInDoubt = false;
  for (let races = 0; ; races++) {
    try {
      return await step(races > 0);
    } catch (error) {
      if (isInDoubt && error instanceof Error) afterDoubtfulWrite.add(error);
      if (!(error instanceof LostRace) || races >= MOST_RACES) throw error;
      isInDoubt ||= error.cause !== undefined && mayHaveLanded(error);
      if (races > 0) await backOff(services, races);
    }
  }
}

const patient = new WeakSet<Services>();

/** For executors, whose steps have no caller to repeat them. */
export function makePatient(services: Services): void {
  patient.add(services);
}

/**
 * Also repeats the step through throttling and errors: in an executor for `patienceMs`, and for a few seconds
 * where a caller is waiting. The step must check what the wait may have outdated.
 */
export async function persevere<T>(
  services: Services,
  step: (isRepeat: boolean) => Promise<T>,
  patienceMs = PATIENCE_MS,
): Promise<T> {
  const until = services.clock.now() + (patient.has(services) ? patienceMs : 0);
  for (let failures = 0; ; failures++) {
    try {
      return await retryRaces(services, (isRepeat) => step(isRepeat || failures > 0));
    } catch (error) {
      if (failures >= LEAST_REPEATS && services.clock.now() >= until) throw error;
      await backOff(services, failures, 100, LONGEST_WAIT_MS);
    }
  }
}

/** For a write whose purpose is served just as well when someone else got there first. */
export async function unlessRaceLost<T>(write: Promise<T>): Promise<T | undefined> {
  try {
    return await write;
  } catch (error) {
    if (error instanceof LostRace) return undefined;
    throw error;
  }
}
