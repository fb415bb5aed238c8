import { policiesWithHours } from "../projects/policies-for-calls.ts";
import { type HoursSubject, refuseNeverOpen, timetableOf } from "../rules/hours.ts";
import type { Services } from "../runtime/services.ts";
import { checkWeightsFit } from "./check-weights.ts";
import type { TimedInput } from "./submissions.ts";

type Subject = HoursSubject & { nameOf(field: "hours" | "tags"): string };

/** Refuses a trigger whose own hours and its tags' are never open at once. */
export async function checkHoursMeet(
  services: Services,
  projectId: string,
  subjects: Subject[],
): Promise<void> {
  const policies = await policiesWithHours(
    services,
    projectId,
    subjects.flatMap(({ tags }) => tags),
  );
  if (!policies?.hasHours) return;
  for (const subject of subjects)
    refuseNeverOpen(
      timetableOf(policies, subject),
      services.clock.now(),
      subject.nameOf(subject.hours ? "hours" : "tags"),
    );
}

/** Refuses triggers that the policies would never let go. */
export async function checkAgainstPolicies(
  services: Services,
  projectId: string,
  timed: TimedInput[],
): Promise<void> {
  await checkWeightsFit(
    services,
    projectId,
    timed.map(({ input }) => input),
  );
  const subjects = timed.map(({ input: { hours, tags, nameOf }, timing: { timezone } }) => ({
    hours,
    tags,
    timezone,
    nameOf,
  }));
  await checkHoursMeet(services, projectId, subjects);
}
