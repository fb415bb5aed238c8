import { seededRandom } from "../../support/seeded-random.ts";
import { basePlanOf, type Plan } from "../plan.ts";
import type { Scenario } from "../scenario.ts";
import { awsTargets } from "./aws-targets.ts";
import { credentials } from "./credentials.ts";
import { cronControls } from "./cron-controls.ts";
import { crossedTags } from "./crossed-tags.ts";
import { customKeyRaces } from "./custom-key-races.ts";
import { disabledTag } from "./disabled-tag.ts";
import { echoedSecrets } from "./echoed-secrets.ts";
import { headStarts } from "./head-starts.ts";
import { hours } from "./hours.ts";
import { jobs } from "./jobs.ts";
import { moves } from "./moves.ts";
import { orderedChanges } from "./ordered-changes.ts";
import { ownRetries } from "./own-retries.ts";
import { partialEdits } from "./partial-edits.ts";
import { policyChurn } from "./policy-churn.ts";
import { policyItems } from "./policy-items.ts";
import { qstash } from "./qstash.ts";
import { realWeights } from "./real-weights.ts";
import { refusedRequest } from "./refused-request.ts";
import { repeatedKeys } from "./repeated-keys.ts";

export const SCENARIOS: Scenario[] = [
  jobs,
  customKeyRaces,
  orderedChanges,
  echoedSecrets,
  policyChurn,
  refusedRequest,
  crossedTags,
  ownRetries,
  disabledTag,
  realWeights,
  policyItems,
  credentials,
  awsTargets,
  cronControls,
  headStarts,
  repeatedKeys,
  hours,
  moves,
  partialEdits,
  qstash,
];

export function withScenario(plan: Plan, { name, adapt }: Scenario): Plan {
  const adapted = adapt?.(plan, seededRandom(`adapt ${name} ${plan.seed}`));
  return { ...plan, ...adapted, scenarios: [...plan.scenarios, name] };
}

/** Each scenario is drawn by itself, so that a new one changes only the seeds that have it. */
export const planOf = (seed: number) =>
  SCENARIOS.filter(({ name, chance }) => seededRandom(`${name} ${seed}`).chance(chance)).reduce(
    withScenario,
    basePlanOf(seed),
  );
