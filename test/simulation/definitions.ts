import type { SeededRandom } from "../support/seeded-random.ts";
import { MINUTE, SECOND, type World } from "../support/world.ts";
import { someWeights } from "./flow.ts";
import type { Definition, Ledger } from "./ledger.ts";
import { MANY_USERS, type Plan, someOf } from "./plan.ts";
import type { Part } from "./scenario.ts";

export const SEND_PATH = "/version";
export const CALLBACK_PATH = "/callback";

/** These set a trigger's timeout and retries, and never a limit. */
export const SETTINGS_TAGS = { quick: "quick", retrying: "retrying", long: "long" };

export interface Stage {
  plan: Plan;
  world: World;
  ledger: Ledger;
  random: SeededRandom;
  /** Those of the seed's scenarios. */
  parts: Part[];
  isRaging(): boolean;
  /** Resolves when the last fault has struck. */
  calm: Promise<unknown>;
  /** The most that the tag's windows hold just now. */
  mostWeightOf?(tag: string): number;
}

function oneShotTiming({ plan, world, random }: Stage, mayExpire: boolean, isInCrowd: boolean) {
  const thisSecond = Math.floor((world.now() - plan.skewMs) / SECOND) * SECOND;
  const isFar = plan.features.includes("farTimes") && random.chance(0.2);
  const at =
    thisSecond + (isFar ? random.between(16, 40) * MINUTE : random.between(0, isInCrowd ? 0 : 4) * SECOND);
  const expiresAt = mayExpire ? at + random.between(1, 6) * SECOND : undefined;
  if (!mayExpire && random.chance(0.25)) return { earliestAt: thisSecond, item: { at: "now" } };
  const runMissed = isInCrowd || random.pick([true, true, undefined, undefined, false]);
  return { earliestAt: at, expiresAt, item: { at, expiresAt, runMissed } };
}

function cronTiming({ random }: Stage, mayExpire: boolean) {
  const everySeconds = random.pick([1, 2, 2, 3, 5]);
  const expiresAt = mayExpire ? "now | add 3s" : undefined;
  return { everySeconds, item: { at: `cron(*/${everySeconds} * * * * *)`, expiresAt } };
}

function someTags({ plan, random }: Stage, isInCrowd: boolean) {
  const [first, ...others] = plan.tags;
  if (plan.tags !== MANY_USERS && !isInCrowd) return someOf(random, plan.tags, 0.6);
  const other = others.length > 0 ? someOf(random, [random.pick(others)], 0.8) : [];
  return isInCrowd || random.chance(0.6) ? [first, ...other] : other;
}

export function someDefinition(
  stage: Stage,
  path: string,
  { isCron = false, customKey = undefined, isInCrowd = false } = {},
): Definition {
  const { plan, random } = stage;
  const uses = (feature: Plan["features"][number], chance: number) =>
    plan.features.includes(feature) && random.chance(chance);
  const body = path.repeat(uses("largeBodies", 0.2) ? 1000 : 1);
  const tags = someTags(stage, isInCrowd);
  const weights = plan.flow.includes("weights") ? someWeights(random, tags, stage.mostWeightOf) : undefined;
  if (uses("retries", 0.7)) tags.push(SETTINGS_TAGS.retrying);
  if (uses("longTimeouts", 0.3)) tags.push(SETTINGS_TAGS.long);
  else if (!uses("shortRuns", 0.7) && random.chance(0.9)) tags.push(SETTINGS_TAGS.quick);

  const mayExpire = uses("expiry", 0.4);
  const timing = isCron ? cronTiming(stage, mayExpire) : oneShotTiming(stage, mayExpire, isInCrowd);
  const callbackUrl = uses("callbacks", 0.5) ? CALLBACK_PATH + path : undefined;
  const item = { ...timing.item, url: path, body, tags, weights, customKey, callbackUrl };
  return { ...timing, path, body, tags, weights, mayExpire, customKey, item };
}

export function newDefinition(stage: Stage, options = {}): Definition {
  const { definitions } = stage.ledger;
  const definition = someDefinition(stage, `${SEND_PATH}/${definitions.size + 1}`, options);
  for (const { define } of stage.parts) define?.(definition);
  definitions.set(definition.path, definition);
  return definition;
}
