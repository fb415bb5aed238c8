/** A cron's pause and resume, extra runs, and runs that are skipped because they would overlap. */

import { AHEAD_MS } from "../../../shared/rules/timings/gates.ts";
import { groupBy } from "../../../shared/runtime/collections.ts";
import { SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import type { Evidence } from "../evidence.ts";
import { misdirect, onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

/** A call of an instance that was killed can take effect this much later. */
const STALL_MS = 6 * SECOND;

function control({ world, ledger }: Stage, kind: string, triggerId: string, json?: object, mostTries = 1) {
  const path = `/triggers/${triggerId}/${kind.replace("Cron", "")}`;
  const headers = kind === "runCron" ? { "ttr-idempotency-key": `run-${ledger.operations.length}` } : {};
  return ledger.perform(
    { kind, triggerId, json },
    () => world.api("POST", path, { json, headers }),
    mostTries,
  );
}

function controlSomething(stage: Stage) {
  const { ledger, random } = stage;
  const cron = random.pick(ledger.placements.filter(({ definition }) => definition.everySeconds));
  if (!cron) return undefined;
  const kind = random.pick(["pauseCron", "pauseCron", "resumeCron", "runCron"]);
  const until = random.pick([undefined, "now | add 3s", "now | add 6s"]);
  return control(
    stage,
    kind,
    cron.triggerId,
    kind === "pauseCron" ? { until } : undefined,
    kind === "runCron" ? 3 : 1,
  );
}

async function resumeAll(stage: Stage) {
  await stage.calm;
  await stage.world.clock.sleep(STALL_MS);
  const endless = stage.ledger.operations.filter(({ kind, json }) => kind === "pauseCron" && !json.until);
  for (const id of new Set(endless.map(({ triggerId }) => triggerId)))
    await control(stage, "resumeCron", id, undefined, Infinity);
}

function* checkPauses({ operations, spreadMs, time }: Evidence, id: string, runs) {
  const controls = operations.filter(
    ({ kind, triggerId }) => triggerId === id && /^(pause|resume)Cron/.test(kind),
  );
  for (const pause of controls.filter(
    ({ kind, outcome }) => kind === "pauseCron" && outcome === "accepted",
  )) {
    const { status, pausedUntil } = pause.reply.body.trigger;
    // A slow call can outlast a short pause.
    if (pause.json.until && status !== "paused") continue;
    const later = controls.filter((other) => other !== pause && other.endedAt >= pause.startedAt);
    const until = Math.min(
      pausedUntil ? Date.parse(pausedUntil) : Infinity,
      ...later.map((each) => each.startedAt),
    );
    for (const { runAt, executions } of runs) {
      const isWithin = runAt > pause.endedAt + spreadMs + AHEAD_MS && runAt < until - spreadMs;
      // One that was moved may have left before the pause.
      if (isWithin && executions[0]?.triggeredBy === "schedule" && executions[0].scheduledAt >= runAt)
        yield `run while paused: ${id} at ${time(runAt)}, paused at ${time(pause.endedAt)}`;
    }
  }
}

function* checkExtraRuns({ operations, triggerById, erased }: Evidence, id: string, instances) {
  const asked = operations.filter(
    (each) => each.kind === "runCron" && each.triggerId === id && each.outcome !== "refused",
  );
  const made = instances.filter(({ isExtraRun }) => isExtraRun).length;
  if (made > asked.length) yield `cron doubled: ${id} has ${made} extra runs for ${asked.length} calls`;
  for (const { reply } of asked.filter(({ outcome }) => outcome === "accepted")) {
    const runId = reply.body.trigger.id;
    if (!triggerById.has(runId) && !erased.has(runId)) yield `run lost: ${runId}, of ${id}, is not listed`;
  }
}

function* checkOverlaps(evidence: Evidence, id: string, instances) {
  const { history, erased, operations, spreadMs, time } = evidence;
  const skips = history.get(id).map(({ definition }) => definition.item.overlap === "skip");
  const isMoved = operations.some(({ kind }) => kind === "shift");
  const hasErasedRuns = [...erased.values()].some(({ run }) => run?.recurringId === id);
  for (const run of instances.filter(({ isExtraRun }) => !isExtraRun)) {
    const earlier = instances.filter((other) => other !== run && other.runAt <= run.runAt);
    const [first] = run.executions;
    if (run.lastError === "An earlier run was unfinished") {
      const wasUnfinished = (other) => other.endedAt >= run.runAt - spreadMs - SECOND;
      if (!skips.includes(true) || !(hasErasedRuns || isMoved || earlier.some(wasUnfinished)))
        yield `skipped for nothing: ${run.id}, the run of ${id} at ${time(run.runAt)}`;
    }
    if (skips.includes(false) || isMoved || first?.triggeredBy !== "schedule") continue;
    const wasBusy = ({ executions, isExtraRun }) =>
      !isExtraRun &&
      executions.every(({ triggeredBy }) => triggeredBy !== "replay") &&
      executions.at(-1)?.completedAt > first.startedAt + spreadMs;
    for (const other of earlier.filter(wasBusy))
      yield `overlap: ${run.id} began at ${time(first.startedAt)}, before ${other.id} had ended`;
  }
}

function* check(evidence: Evidence) {
  const instancesOf = groupBy(evidence.triggers, ({ recurringId }) => recurringId);
  for (const { id } of evidence.triggers.filter(({ kind }) => kind === "recurring")) {
    const instances = instancesOf.get(id) ?? [];
    yield* checkPauses(
      evidence,
      id,
      instances.filter(({ isExtraRun }) => !isExtraRun),
    );
    yield* checkExtraRuns(evidence, id, instances);
    yield* checkOverlaps(evidence, id, instances);
  }
}

export const cronControls: Scenario = {
  name: "cronControls",
  chance: 0.12,
  adapt: ({ actions, features }, random) => ({
    actions: ["cron", ...actions],
    features: [...new Set([...features, random.pick(["slowTarget", "failingTarget"])])],
  }),
  begin: (stage) => ({
    define({ everySeconds, item }) {
      if (everySeconds && stage.random.chance(0.6)) item.overlap = "skip";
    },
    action: () => controlSomething(stage),
    run: () => resumeAll(stage),
    check,
  }),
  plantedFaults: [
    {
      fault: "a cron's pause that is not stored",
      plant: onWrites((record, caller) => caller === "api" && record.status === "paused", misdirect),
      caught: /^run while paused/,
    },
    {
      fault: "an extra run that is not stored",
      plant: onWrites(
        (record, caller) => caller === "api" && record.run && record.status === "registered",
        misdirect,
      ),
      caught: /^run lost/,
    },
    {
      fault: "an instance that forgets not to overlap",
      plant: onWrites(
        (record) => record.run,
        rewriting(({ run }) => delete run.skipsOverlap),
      ),
      caught: /^overlap/,
    },
  ],
};
