/** The one client that changes policies, and its own account of which limits held when. */
import { SECOND } from "../support/world.ts";
import { SETTINGS_TAGS, type Stage } from "./definitions.ts";
import { type FlowFields, roomierThroughput, someFlowFields } from "./flow.ts";

interface Limits extends FlowFields {
  throughput?: Record<string, number>;
  maxConcurrent?: number;
}

/** The policies, by tag, that may have held from the start of one change until the end of the next. */
export interface Era {
  limitsByPolicy: Record<string, Limits>;
  from: number;
  until: number;
}

const THROUGHPUTS = [
  { "1s": 1 },
  { "1s": 3 },
  { "1s": 0.5 },
  { "2s": 3 },
  { "1s": 2, "5s": 6 },
  { "3s": 2.5 },
  { "1s": 12, "8s": 40 },
];
const CROWD_LIMITS = [
  { throughput: { "1s": 110 } },
  { throughput: { "1s": 130, "3s": 350 }, maxConcurrent: 400 },
  { throughput: { "2s": 250 } },
  { throughput: { "1s": 1000 } },
  { maxConcurrent: 220 },
];
const PAUSE = { throughput: { "1s": 0 } };
const PATTERN = "user:*";

/** Worked out here again, so that the check doesn't share a mistake with the rules. */
export function limitsIn({ limitsByPolicy }: Era, tag: string) {
  const {
    throughput = {},
    maxConcurrent,
    ...flow
  }: Limits = {
    ...(tag.startsWith("user:") && limitsByPolicy[PATTERN]),
    ...limitsByPolicy[tag],
  };
  const windows = Object.entries(throughput).map(([name, rate]) => {
    const lengthMs = Number.parseInt(name, 10) * SECOND;
    return rate > 0 && rate < 1
      ? { lengthMs: lengthMs / rate, limit: 1 }
      : { lengthMs, limit: Math.floor(rate) };
  });
  const isRated = windows.length > 0;
  if (!isRated && !maxConcurrent && Object.keys(flow).length === 0) return undefined;
  const probeMs = flow.breakerProbeSeconds && flow.breakerProbeSeconds * SECOND;
  return { ...flow, probeMs, windows, isRated, maxConcurrent: flow.ordered ? 1 : maxConcurrent };
}

export type PolicyAdmin = ReturnType<typeof createPolicyAdmin>;

export function createPolicyAdmin({ plan, world, ledger, random }: Stage) {
  const eras: Era[] = [{ limitsByPolicy: {}, from: 0, until: Infinity }];
  const isCrowded = plan.features.includes("crowd");
  const idByTag = new Map<string, string>();
  const flowByTag = new Map<string, FlowFields>();
  const policyTags = [...new Set(plan.tags.map((tag) => (/^user:(?!1$)/.test(tag) ? PATTERN : tag)))];

  function someLimits(tag: string): Limits {
    if (random.chance(plan.pauseChance)) return PAUSE;
    if (isCrowded && (!tag.startsWith("user:") || random.chance(0.5))) return random.pick(CROWD_LIMITS);
    const throughput = roomierThroughput(plan, random.pick(THROUGHPUTS));
    const maxConcurrent = random.pick([1, 1, 2, 3]);
    return random.pick([{ throughput }, { maxConcurrent }, { throughput, maxConcurrent }]);
  }

  /** A policy mostly keeps its flow control when its limits change, and may have nothing else. */
  function withFlow(tag: string, limits?: Limits): Limits | undefined {
    if (plan.flow.length === 0) return limits;
    if (!flowByTag.has(tag) || random.chance(0.25)) flowByTag.set(tag, someFlowFields(plan, random, tag));
    const flow = flowByTag.get(tag);
    // Groups that have limits of their own seldom meet at the fair gate.
    const isBare = plan.flow.includes("fairness")
      ? tag.startsWith("user:") && random.chance(0.6)
      : random.chance(0.25);
    const policy = { ...(!isBare && limits), ...flow };
    return Object.keys(policy).length > 0 && (limits || random.chance(0.7)) ? policy : undefined;
  }

  /** Repeats the call until it is sure of the outcome. No limits means no policy. */
  async function change(tag: string, plain?: Limits) {
    const limits = withFlow(tag, plain);
    if (!limits && !idByTag.has(tag)) return;
    const previous = eras.at(-1);
    eras.push({
      limitsByPolicy: { ...previous.limitsByPolicy, [tag]: limits },
      from: world.now(),
      until: Infinity,
    });
    const call = limits
      ? () => world.api("POST", "/tag-policies", { json: { tag, ...limits } })
      : () => world.api("DELETE", `/tag-policies/${idByTag.get(tag)}`);
    const { reply } = await ledger.perform({ kind: "policy" }, call, Infinity);
    if (limits) idByTag.set(tag, reply.body.tagPolicy.id);
    else idByTag.delete(tag);
    previous.until = world.now();
  }

  return {
    eras,
    async setUp() {
      await world.putPolicy({ tag: SETTINGS_TAGS.quick, requestTimeoutSeconds: random.pick([1, 3, 10]) });
      await world.putPolicy({ tag: SETTINGS_TAGS.long, requestTimeoutSeconds: random.pick([841, 1000]) });
      await world.putPolicy({
        tag: SETTINGS_TAGS.retrying,
        retryStrategy: random.pick(["fixed", "exponential"]),
        retryInitialDelaySeconds: random.between(0, 3),
        retryMaxAttempts: random.between(2, 4),
        retryJitter: random.chance(0.5),
      });
      for (const tag of policyTags)
        if (random.chance(0.75) || plan.flow.length > 0) await change(tag, someLimits(tag));
      if (isCrowded) await change("a", PAUSE);
    },
    async keepChanging() {
      const endsAt = world.now() + plan.stormMs;
      // So that a drainer finds much room at once.
      if (isCrowded) {
        await world.clock.sleep(random.between(500, 3000));
        await change("a", random.chance(0.15) ? undefined : random.pick(CROWD_LIMITS));
      }
      for (let left = policyTags.length && plan.policyChanges; left > 0 && world.now() < endsAt; left--) {
        await world.clock.sleep(random.between(0, (2 * plan.stormMs) / plan.policyChanges));
        const tag = random.pick(policyTags);
        await change(tag, random.chance(0.3) ? undefined : someLimits(tag));
      }
    },
    mostWeightOf: (tag: string) =>
      Math.min(...(limitsIn(eras.at(-1), tag)?.windows.map(({ limit }) => limit) ?? [])),
    pausingTags: () =>
      policyTags.filter((tag) => eras.at(-1).limitsByPolicy[tag]?.throughput === PAUSE.throughput),
    resume: (tag: string) => change(tag, random.chance(0.5) ? undefined : { maxConcurrent: 2 }),
  };
}
