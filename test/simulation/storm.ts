/** Everything that goes wrong in a run: AWS calls, messages, instances and the target. */
import type { CallRecord } from "../support/call-path.ts";
import type { Answer } from "../support/scripted-target.ts";
import type { SeededRandom } from "../support/seeded-random.ts";
import type { World } from "../support/world.ts";
import { createRefusals } from "./flow.ts";
import { type Plan, WEAK_SPOTS } from "./plan.ts";
import type { Part } from "./scenario.ts";

const EVERY_CALL = { times: Number.POSITIVE_INFINITY };

const isThrottled = ({ error }: CallRecord) => error === "ProvisionedThroughputExceededException";

export type Storm = ReturnType<typeof createStorm>;

export function createStorm(plan: Plan, random: SeededRandom) {
  let isRaging = false;
  const has = (hazard: Plan["hazards"][number]) => isRaging && plan.hazards.includes(hazard);
  let calls: CallRecord[] = [];
  /** By instance: when a call of its stalled, or it was killed. */
  const troubles = new Map<string, number[]>();
  const noteTrouble = (instance: string, at: number) =>
    (troubles.get(instance) ?? troubles.set(instance, []).get(instance)).push(at);

  function chanceFor(call: CallRecord, usually: number) {
    if (!plan.weakSpot) return usually;
    return WEAK_SPOTS[plan.weakSpot](call) ? 0.35 : usually / 4;
  }

  function latencyMs(call: CallRecord) {
    if (!has("slowCalls") || !random.chance(chanceFor(call, 0.06)))
      return random.between(plan.latencyMs >> 2, plan.latencyMs);
    noteTrouble(call.instance, call.at);
    return random.between(100, random.pick([500, 2000, 5000]));
  }

  const refusalAfter = createRefusals(plan, random.fork("refusals"));

  function answer(elapsedMs: number): Answer {
    const refusal = isRaging && refusalAfter(elapsedMs);
    const fails = isRaging && plan.features.includes("failingTarget") && random.chance(0.4);
    const isSlow = isRaging && plan.features.includes("slowTarget") && random.chance(0.4);
    const connection = has("badConnections") && random.chance(0.25);
    return {
      latencyMs: random.between(1, isSlow ? 4000 : 150),
      ...(isSlow && random.pick([{}, {}, { bodyMs: 1500 }, { hang: true }])),
      ...(fails && random.pick([{ status: 500 }, { status: 503 }, { status: 404 }, { fail: "reset" }])),
      ...refusal,
      ...(connection &&
        random.pick([{ fail: "connect" }, { connectMs: random.between(1, 8000) }, { uploadMs: 40 }])),
    };
  }

  function breakCalls(world: World) {
    const outageAt = world.now() + random.between(0, plan.stormMs);
    const outage = {
      endsAt: outageAt + random.between(500, plan.stormMs),
      service: random.pick(["dynamodb", "dynamodb", "sqs", "lambda"]),
      fault: random.pick(["throttle", "fail-before", "deny"]),
    };
    const faultOf = (call: CallRecord) => {
      const isOut = call.service === outage.service && call.at >= outageAt && call.at < outage.endsAt;
      if (has("outage") && isOut) return outage.fault;
      if (!isRaging || plan.callFaults.length === 0) return undefined;
      const fault = random.pick(plan.callFaults);
      // An instance makes dozens of calls. At the full rate, few would get far enough to be killed late.
      return random.chance(chanceFor(call, plan.faultChance) * (fault.startsWith("kill") ? 0.4 : 1))
        ? fault
        : undefined;
    };
    world.onCall({}, faultOf, EVERY_CALL);
  }

  function messageFate() {
    if (has("lostMessages") && random.chance(0.2)) return [];
    if (!has("unrulyMessages")) return undefined;
    const delay = () => random.between(0, random.pick([0, 50, 3000, 20_000]));
    return Array.from({ length: random.pick([1, 2, 2, 3]) }, delay);
  }

  async function crashInstances(world: World) {
    while (has("crashes")) {
      await world.clock.sleep(random.between(1, plan.stormMs / 2));
      const victim = random.pick([...world.host.running("executor"), ...world.host.running("long-lane")]);
      if (!victim || !isRaging) continue;
      noteTrouble(victim.id, world.now());
      if (victim.role === "long-lane" && random.chance(0.5)) victim.termination.abort();
      else victim.kill();
    }
  }

  return {
    latencyMs,
    beganAt: 0,
    isRaging: () => isRaging,
    begin(world: World, parts: Part[]) {
      this.beganAt = world.now();
      isRaging = true;
      calls = world.calls;
      world.target.respond((request) =>
        parts.reduce(
          (usual, part) => part.answer?.(request, usual) ?? usual,
          answer(world.now() - this.beganAt),
        ),
      );
      world.onMessage(messageFate);
      breakCalls(world);
      void crashInstances(world);
    },
    end() {
      isRaging = false;
    },
    /** For the checks, once the run is over: whether the instance met any of that, or a call of its failed. */
    wasTroubled(instance: string, from: number, until: number) {
      for (const call of calls) if (call.fault || isThrottled(call)) noteTrouble(call.instance, call.at);
      calls = [];
      return troubles.get(instance)?.some((at) => at >= from && at <= until) ?? false;
    },
  };
}
