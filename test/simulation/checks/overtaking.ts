/** Who may go while another waits: at a fair gate one from each other group, and never a lighter one that came later. */
import { groupBy } from "../../../shared/runtime/collections.ts";
import { SETTINGS_TAGS } from "../definitions.ts";
import type { Evidence } from "../evidence.ts";
import { isPausedBy } from "../operator.ts";
import { limitsIn } from "../policies.ts";
import { dueAtOf, mostLatenessMs } from "./fair-weather.ts";
import { flowTiming, sendsWith } from "./flow-timing.ts";

const groupOf = ({ definition }) =>
  definition.tags
    .filter((tag) => tag.startsWith("user:"))
    .sort()
    .at(-1);

const isFirstAttempt = ({ execution }) => execution?.attemptNumber === 1;

/** Each request that only this tag can have held back, with those that were let through while it surely stood in line. */
function* waitsAt(evidence: Evidence, tag: string) {
  const { plan, eras, pauses } = evidence;
  const { reservedFrom } = flowTiming(evidence);
  const sends = sendsWith(evidence, tag);
  const canStop = (other: string) =>
    other === SETTINGS_TAGS.long ||
    eras.some((era) => limitsIn(era, other)) ||
    pauses.some((pause) => isPausedBy(pause, [other]) && !isPausedBy(pause, [tag]));
  for (const waiter of sends.filter(({ execution }) => execution)) {
    if (waiter.definition.tags.some((other) => other !== tag && canStop(other))) continue;
    const since = dueAtOf(evidence, waiter) + mostLatenessMs(plan);
    const ahead = sends.filter((send) => reservedFrom(send) > since && send.writtenAt < reservedFrom(waiter));
    if (ahead.length > 0) yield { waiter, since, ahead, sends };
  }
}

export function* checkFairness(evidence: Evidence) {
  const { plan, eras, time } = evidence;
  const { reservedFrom, steadyLimits } = flowTiming(evidence);
  const isEver = (field: string, tag: string) => eras.some((era) => limitsIn(era, tag)?.[field]);
  for (const tag of plan.flow.includes("fairness") ? plan.tags : []) {
    if (isEver("ordered", tag)) continue;
    for (const { waiter, since, ahead, sends } of waitsAt(evidence, tag)) {
      if (!steadyLimits(tag, ["fairBy"], 0, waiter.writtenAt)) continue;
      const it = `${waiter.triggerId} waited for ${tag} from ${time(since)} to ${time(waiter.writtenAt)}`;
      const ownTurns = sends.filter((send) => groupOf(send) === groupOf(waiter));
      // A trigger with two fair tags takes its turn at one of them.
      const inTurn = ahead.filter(({ definition }) =>
        definition.tags.every((other) => other === tag || !isEver("fairBy", other)),
      );
      for (const [group, turns] of groupBy(inTurn, groupOf)) {
        const isYounger = (send) =>
          [send, waiter].every(isFirstAttempt) && send.execution.scheduledAt > waiter.execution.scheduledAt;
        if (group === groupOf(waiter) && turns.some(isYounger))
          yield `unfair: ${it}, behind a younger one of its group`;
        const isSecondTurn = (send, index) =>
          index > 0 &&
          !ownTurns.some(
            (own) => own.writtenAt >= reservedFrom(turns[index - 1]) && reservedFrom(own) <= send.writtenAt,
          );
        if (group !== groupOf(waiter) && turns.some(isSecondTurn))
          yield `unfair: ${it}, while ${group ?? "those with no group"} went twice`;
      }
    }
  }
}

export function* checkHeavyWaiters(evidence: Evidence) {
  const { plan, eras, time } = evidence;
  for (const tag of plan.flow.includes("weights") ? plan.tags : []) {
    if (eras.some((era) => limitsIn(era, tag)?.fairBy)) continue;
    const { steadyLimits } = flowTiming(evidence);
    const weightOf = ({ definition }) => definition.weights?.[tag] ?? 1;
    for (const { waiter, since, ahead } of waitsAt(evidence, tag)) {
      if (!isFirstAttempt(waiter) || !steadyLimits(tag, ["isRated"], 0, waiter.writtenAt)) continue;
      const lighter = ahead.find(
        (send) =>
          isFirstAttempt(send) &&
          weightOf(send) < weightOf(waiter) &&
          send.execution.scheduledAt > waiter.execution.scheduledAt,
      );
      if (lighter)
        yield `overtaken: ${waiter.triggerId} waited for ${tag} from ${time(since)}, and the lighter ${lighter.triggerId} left at ${time(lighter.writtenAt)}`;
    }
  }
}
