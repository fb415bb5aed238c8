/** What a seed stands for. Each leaves out most faults and actions, so that those it has meet each other often. */
import type { CallRecord } from "../support/call-path.ts";
import type { Fault } from "../support/faults.ts";
import { type SeededRandom, seededRandom } from "../support/seeded-random.ts";

export const ACTIONS = [
  "schedule",
  "bulk",
  "keyed",
  "cron",
  "declare",
  "edit",
  "cancel",
  "replay",
  "byFilter",
] as const;
export const OPERATOR_ACTIONS = ["patch", "erase"] as const;
export const FEATURES = [
  "callbacks",
  "expiry",
  "retries",
  "failingTarget",
  "slowTarget",
  "largeBodies",
] as const;
export const COSTLY_FEATURES = ["longTimeouts", "farTimes", "backlog", "shortRuns", "crowd"] as const;
export const FLOW_FEATURES = ["pauses", "holds", "breaker", "fairness", "order", "weights"] as const;
const CALL_FAULTS: Fault[] = [
  "fail-before",
  "fail-after",
  "fail-late",
  "throttle",
  "deny",
  "deny-after",
  "kill-before",
  "kill-after",
];
const HAZARDS = [
  "slowCalls",
  "outage",
  "crashes",
  "lostMessages",
  "unrulyMessages",
  "badConnections",
] as const;

export const OVERLOADS = ["writeUnits", "concurrency", "reservedExecutors", "cpu", "longOutage"] as const;

const isPutOf = (prefix: string) => (call: CallRecord) => call.input.Item?.pk.S.startsWith(prefix);

export const WEAK_SPOTS = {
  triggerWrites: isPutOf("T#"),
  gateWrites: isPutOf("G#"),
  batchWrites: (call: CallRecord) => call.operation === "BatchWriteItem",
  apiWrites: (call: CallRecord) =>
    ["schedule", "api"].includes(call.function) && /Put|Update|Write|Delete/.test(call.operation),
  reads: (call: CallRecord) => call.function === "executor" && /Get|Query/.test(call.operation),
};

/** With these, a trigger has one user at most, and a batch meets many gates. */
export const MANY_USERS = ["a", ...Array.from({ length: 24 }, (_, n) => `user:${n + 1}`)];

export const TAG_SETS = [
  ["a"],
  ["a", "b"],
  ["a", "b", "c"],
  ["a", "user:1", "user:2"],
  ["user:1", "user:2"],
  MANY_USERS,
];

const TAG_SETS_WITH_USERS = [["a", "user:1", "user:2"], ["a", "b", "user:1", "user:2"], MANY_USERS];

export interface Plan {
  seed: number;
  /** How long clients act and faults strike. */
  stormMs: number;
  clients: number;
  actionsPerClient: number;
  actions: ((typeof ACTIONS)[number] | (typeof OPERATOR_ACTIONS)[number])[];
  features: ((typeof FEATURES)[number] | (typeof COSTLY_FEATURES)[number])[];
  flow: (typeof FLOW_FEATURES)[number][];
  /** The names of some in scenarios/all.ts. */
  scenarios: string[];
  tags: string[];
  policyChanges: number;
  /** That a policy pauses its tag. */
  pauseChance: number;
  quota?: number;
  callFaults: Fault[];
  faultChance: number;
  /** Calls of this kind fail or stall far more often than the others. */
  weakSpot?: keyof typeof WEAK_SPOTS;
  hazards: (typeof HAZARDS)[number][];
  overloads: (typeof OVERLOADS)[number][];
  /** Each instance's clock is off by up to this, either way. */
  skewMs: number;
  latencyMs: number;
  indexLagMs: number;
  dispatchBatchSize: number;
}

export const someOf = <T>(random: SeededRandom, choices: readonly T[], chance: number) =>
  choices.filter(() => random.chance(chance));

/** With no fault of any kind, punctuality and cost are checked too. */
export const isFair = (plan: Plan) =>
  [plan.callFaults, plan.hazards, plan.overloads].every((chosen) => chosen.length === 0);

/** Drawn apart from the rest, which stays as it is for a seed without flow control. */
function withFlow(plan: Plan): Plan {
  const random = seededRandom(`flow ${plan.seed}`);
  if (random.chance(0.65)) return plan;
  const flow = [...new Set([random.pick(FLOW_FEATURES), ...someOf(random, FLOW_FEATURES, 0.35)])];
  const needsUsers = flow.includes("fairness") || plan.tags.length === 0;
  const tags = needsUsers ? random.pick(TAG_SETS_WITH_USERS) : plan.tags;
  const retries = flow.includes("order") && random.chance(0.6) ? (["retries", "failingTarget"] as const) : [];
  const leftOut = someOf(random, COSTLY_FEATURES, 0.7);
  const features = [...new Set([...plan.features, ...retries])].filter(
    (feature) => !leftOut.some((other) => other === feature),
  );
  // Waiting costs calls, so the run is shorter, and mostly does without its costly features.
  const shorter = {
    stormMs: Math.min(plan.stormMs, 6000),
    clients: Math.min(plan.clients, 3),
    actionsPerClient: Math.ceil(plan.actionsPerClient / 2),
  };
  return { ...plan, ...shorter, flow, tags, features };
}

export function basePlanOf(seed: number): Plan {
  const random = seededRandom(`plan ${seed}`);
  const isStormy = random.chance(0.8);
  const plan: Plan = {
    seed,
    stormMs: random.pick([4000, 8000, 15_000]),
    clients: random.between(2, 4),
    actionsPerClient: random.between(3, 9),
    actions: [
      random.pick(ACTIONS.slice(0, 5)),
      ...someOf(random, ACTIONS, 0.45),
      ...someOf(seededRandom(`operator ${seed}`), OPERATOR_ACTIONS, 0.25),
    ],
    features: [...someOf(random, FEATURES, 0.45), ...someOf(random, COSTLY_FEATURES, 0.07)],
    flow: [],
    scenarios: [],
    tags: random.chance(0.85) ? random.pick(TAG_SETS) : [],
    policyChanges: random.pick([0, 0, 2, 5]),
    pauseChance: 0.1,
    quota: random.chance(0.2) ? random.between(3, 30) : undefined,
    callFaults: isStormy ? someOf(random, CALL_FAULTS, 0.4) : [],
    faultChance: random.pick([0.01, 0.03, 0.1, 0.2]),
    weakSpot: random.chance(0.5) ? random.pick(Object.keys(WEAK_SPOTS)) : undefined,
    hazards: isStormy ? someOf(random, HAZARDS, 0.3) : [],
    skewMs: random.pick(isStormy ? [0, 5, 5, 50, 300] : [0, 5]),
    latencyMs: random.pick(isStormy ? [0, 6, 20, 80] : [0, 6, 12]),
    indexLagMs: random.pick([200, 2000, 20_000]),
    dispatchBatchSize: random.pick([1, 1, 10]),
    overloads: isStormy ? someOf(random, OVERLOADS, 0.08) : [],
  };
  if (!plan.features.includes("crowd")) return withFlow(plan);
  // A crowd costs as much as ten other seeds, so it is rarer than the other costly features.
  if (random.chance(0.4))
    return { ...plan, features: plan.features.filter((feature) => feature !== "crowd") };
  const tags = random.pick([["a"], ["a", "b"], MANY_USERS]);
  // Hundreds of steps, each repeated for a minute, would cost as much as a hundred other seeds.
  const overloads = plan.overloads.filter((overload) => overload !== "longOutage");
  return { ...plan, tags, overloads, quota: undefined, stormMs: 8000 };
}
