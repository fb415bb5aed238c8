/** A cron has one instance per run, only at its own times, and misses none without saying so. */
import { groupBy } from "../../../shared/runtime/collections.ts";
import { MINUTE, SECOND } from "../../support/world.ts";
import type { Evidence } from "../evidence.ts";
import { isFair } from "../plan.ts";

export function* checkCrons({
  plan,
  triggers,
  triggerById,
  operations,
  placements,
  time,
  erased,
  history,
  spreadMs,
}: Evidence) {
  const instances = triggers.filter(
    ({ kind, recurringId, isExtraRun }) => kind === "instance" && !isExtraRun && !erased.has(recurringId),
  );
  for (const [id, ofCron] of groupBy(instances, ({ recurringId }) => recurringId)) {
    // An edit can leave behind an instance that was cancelled, or skipped for the quota, and name its time again.
    const live = ofCron.filter(
      ({ status, attempts }) => !["cancelled", "skipped"].includes(status) || attempts > 0,
    );
    for (const [at, same] of groupBy(live, ({ runAt }) => runAt)) {
      if (same.length > 1) yield `cron doubled: ${id} has ${same.length} instances for ${time(at)}`;
    }
    const { definition, customKey } = triggerById.get(id);
    const edits = operations.flatMap((operation) =>
      (operation.definitions ?? []).filter(
        (each) => operation.triggerId === id || each.customKey === customKey,
      ),
    );
    const placed = placements.filter(({ triggerId }) => triggerId === id).map((each) => each.definition);
    const periodsMs = [
      ...history.get(id).map((each) => each.definition),
      ...placed,
      ...edits,
      ...ofCron.map((each) => each.definition),
    ].map(({ everySeconds }) => everySeconds * SECOND);
    const named = history.get(id).map(({ record }) => record.pending.id);
    const erasedRuns = [...erased.values()].filter((record) => named.includes(record.id));
    const wasPaused = operations.some(({ kind, triggerId }) => kind === "pauseCron" && triggerId === id);
    const runs = [
      ...ofCron,
      ...erasedRuns.map((record) => ({ ...record, runAt: record.run.at, missedRuns: record.run.missedRuns })),
    ];
    const times = runs.map(({ runAt }) => runAt).sort((a, b) => a - b);
    for (const [index, at] of times.entries()) {
      if (!periodsMs.some((periodMs) => at % periodMs === 0))
        yield `cron off its times: ${id} at ${time(at)}`;
      if (index === 0 || wasPaused || ![...placed, ...edits].every((each) => each === definition)) continue;
      const { missedRuns, createdAt } = runs.find(({ runAt }) => runAt === at);
      if (at - times[index - 1] > (missedRuns ?? 1) * periodsMs[0])
        yield `cron missed a run: ${id}, before ${time(at)}`;
      if (missedRuns && (isFair(plan) || createdAt + spreadMs - times[index - 1] < 2 * MINUTE))
        yield `cron missed a run: ${id} gave up ${missedRuns} before ${time(at)} with no outage`;
    }
  }
}
