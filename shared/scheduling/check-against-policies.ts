import { readConfig } from "../projects/config.ts";
import { policiesWithHours } from "../projects/policies-for-calls.ts";
import { type HoursSubject, refuseNeverOpen, timetableOf } from "../rules/hours.ts";
import type { TriggerInput } from "../rules/trigger-input.ts";
import { refuseTooHeavy } from "../rules/weights.ts";
import type { Services } from "../runtime/services.ts";
import type { TimedInput } from "./submissions.ts";

/** Refuses a weight that a window could never hold. Reads the policies only if there are weights. */
export async function checkWeightsFit(
  services: Services,
  projectId: string,
  inputs: Pick<TriggerInput, "weights" | "nameOf">[],
): Promise<void> {
  const tags = inputs.flatMap(({ weights = [] }) => weights.map(([tag]) => tag));
  if (tags.length === 0) return;
  const { index } = await readConfig(services, projectId, tags);
  for (const { weights = [], nameOf } of inputs) refuseTooHeavy(index, weights, nameOf("weights"));
}

type Subject = HoursSubject & { nameOf(field: "hours" | "tags"): string };

/** Refuses a trigger whose own hours and its tags' are never open at once. */
export async function checkHoursMeet(
  services: Services,
  projectId: string,
  subjects: Subject[],
): Promise<void> {
  const tags = subjects.flatMap((subject) => subject.tags);
  const policies = await policiesWithHours(services, projectId, tags);
  if (!policies?.hasHours) return;
  for (const subject of subjects) {
    const fieldName = subject.nameOf(subject.hours ? "hours" : "tags");
    refuseNeverOpen(timetableOf(policies, subject), services.clock.now(), fieldName);
  }
}

/** Refuses triggers that the policies would never let go. */
export async function checkAgainstPolicies(
  services: Services,
  projectId: string,
  timed: TimedInput[],
): Promise<void> {
  const subjects = timed.map(({ input, timing }) => ({ ...input, timezone: timing.timezone }));
  await checkWeightsFit(services, projectId, subjects);
  await checkHoursMeet(services, projectId, subjects);
}
