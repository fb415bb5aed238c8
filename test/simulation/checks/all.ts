import type { Evidence } from "../evidence.ts";
import { isFair } from "../plan.ts";
import { checkCrons } from "./crons.ts";
import { checkCallbacks, checkEndings } from "./endings.ts";
import { checkErasures } from "./erasures.ts";
import { checkCost, checkPunctuality, checkSmoothness } from "./fair-weather.ts";
import { checkBreakers, checkHolds } from "./holds.ts";
import { checkLimits } from "./limits.ts";
import { checkOrder } from "./order.ts";
import { checkFairness, checkHeavyWaiters } from "./overtaking.ts";
import { checkPatches } from "./patches.ts";
import { checkPauses } from "./pauses.ts";
import { checkResults } from "./results.ts";
import { checkCancels, checkSends } from "./sends.ts";
import { checkCreations, checkEdits, checkQuota } from "./versions.ts";

/** Handlers catch and log what they can't help, which would also hide a plain bug. */
function* checkForBugs({ world }: Evidence) {
  const isBug = (error) => /^(Type|Range|Reference|Syntax|Vali)Error/.test(String(error));
  for (const { error, stack } of world.logs) if (isBug(error)) yield `bug: ${stack}`;
  for (const { error, instance, outcome } of world.invocations) {
    if (isBug(error)) yield `bug: ${error.stack}`;
    if (outcome === "timed out" && instance.startsWith("executor")) yield `bug: ${instance} ran out of time`;
  }
}

const IN_ANY_WEATHER = [
  checkForBugs,
  checkEndings,
  checkCallbacks,
  checkSends,
  checkResults,
  checkCancels,
  checkEdits,
  checkPatches,
  checkErasures,
  checkCreations,
  checkQuota,
  checkCrons,
  checkLimits,
  checkPauses,
  checkHolds,
  checkBreakers,
  checkOrder,
];
const IN_FAIR_WEATHER = [checkPunctuality, checkCost, checkSmoothness, checkFairness, checkHeavyWaiters];

export function violationsIn(evidence: Evidence): string[] {
  const ofScenarios = evidence.parts.flatMap(({ check }) => check ?? []);
  const checks = [...IN_ANY_WEATHER, ...ofScenarios, ...(isFair(evidence.plan) ? IN_FAIR_WEATHER : [])];
  return checks.flatMap((check) => [...check(evidence)]);
}
