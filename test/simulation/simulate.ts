import { seededRandom } from "../support/seeded-random.ts";
import { createWorld, ok, type World } from "../support/world.ts";
import { violationsIn } from "./checks/all.ts";
import { runClients } from "./clients.ts";
import type { Stage } from "./definitions.ts";
import { gatherEvidence } from "./evidence.ts";
import { createLedger } from "./ledger.ts";
import { createOperator } from "./operator.ts";
import { createOverload } from "./overload.ts";
import type { Plan } from "./plan.ts";
import { createPolicyAdmin } from "./policies.ts";
import { SCENARIOS } from "./scenarios/all.ts";
import { createStorm } from "./storm.ts";
import { collect, windDown } from "./wind-down.ts";

/** An executor with this long to live can start attempts with the default timeout for only two seconds. */
const SHORT_RUN_MS = 347_000;
const MOST_CALLS = 50_000;

/** One run: set up, storm, wind down, check. `plant` may break the system first, to show that a check can fail. */
export async function simulate(plan: Plan, plant?: (world: World) => void) {
  const random = seededRandom(plan.seed);
  const storm = createStorm(plan, random.fork("storm"));
  const overload = createOverload(plan, random.fork("overload"));
  const world = await createWorld({
    seed: plan.seed,
    // Anywhere in a minute, so that sweeps fall inside the storm too.
    start: Date.parse("2029-06-01T12:00:00Z") + random.between(0, 59_999),
    quota: plan.quota,
    limits: overload.limits,
    settings: overload.settings,
    latencyMs: storm.latencyMs,
    skewMs: () => random.between(-plan.skewMs, plan.skewMs),
    strict: { lagMs: () => random.between(0, plan.indexLagMs) },
    dispatchBatchSize: plan.dispatchBatchSize,
    taskStartMs: random.between(500, 2 * plan.stormMs),
    timeLimitsMs: plan.features.includes("shortRuns") ? { executor: SHORT_RUN_MS } : undefined,
    dynamoEndpoint: "",
  });
  const ledger = createLedger(world);
  let becomeCalm: (value?: unknown) => void;
  const calm = new Promise((resolve) => (becomeCalm = resolve));
  const stage: Stage = {
    plan,
    world,
    ledger,
    random: random.fork("clients"),
    parts: [],
    calm,
    isRaging: storm.isRaging,
  };

  async function play() {
    const policies = createPolicyAdmin(stage);
    const operator = createOperator({ ...stage, random: random.fork("operator") });
    stage.mostWeightOf = policies.mostWeightOf;
    await ok(world.api("POST", "/signing-secrets", { json: { urlPrefix: world.target.url("") } }));
    const scenarios = SCENARIOS.filter((each) => plan.scenarios.includes(each.name));
    for (const { prepare } of scenarios) await prepare?.(world);
    await policies.setUp();
    for (const { name, begin } of scenarios)
      stage.parts.push(await begin({ ...stage, random: random.fork(name) }));
    await world.clock.sleep(1);
    plant?.(world);
    storm.begin(world, stage.parts);
    const ownClients = Promise.all(
      stage.parts.map(({ run }) => collect(run?.()).catch((error) => [`aborted: ${error.stack}`])),
    );
    await Promise.all([
      runClients(stage).then(storm.end),
      policies.keepChanging(),
      operator.keepActing(),
      overload.strike(world),
    ]);
    becomeCalm();
    const whileWaiting = await windDown(stage, policies, operator, ownClients);
    return [
      ...violationsIn(await gatherEvidence(stage, storm, policies.eras, operator.pauses)),
      ...whileWaiting,
      ...(await ownClients).flat(),
    ];
  }

  const runaway = new Promise<string[]>((resolve) =>
    world.callListeners.add(
      () => world.calls.length > MOST_CALLS && resolve([`runaway: over ${MOST_CALLS} calls`]),
    ),
  );
  const violations: string[] = await world
    .run(Promise.race([play(), runaway]))
    .catch((error) => [`aborted: ${error.stack}`]);
  return { violations, world, ledger };
}
