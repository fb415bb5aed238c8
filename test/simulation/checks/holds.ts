/** A target's answers stop its tag: a 429 for as long as it asks, and failures in a row but for one probe an interval. */
import { SECOND } from "../../support/world.ts";
import type { Evidence } from "../evidence.ts";
import { flowTiming, sendsWith } from "./flow-timing.ts";

export const isRefusal = ({ status, retryAfter }) =>
  status === 429 || (status === 503 && retryAfter !== undefined);

/** With no header it is longer if the probes before it were refused too. */
export const leastWaitMs = ({ retryAfter = 5 }) => Math.max(Number(retryAfter), 1) * SECOND;

export const answerTimeOf = (send) => send.answeredAt ?? send.endedAt;

const mayBeReleased = ({ operations }: Evidence, tag: string, from: number, until: number) =>
  operations.some(
    (each) =>
      each.kind === "release" &&
      each.tag === tag &&
      each.startedAt <= until &&
      (each.endedAt >= from || each.tries > 1),
  );

export function* checkHolds(evidence: Evidence) {
  const { plan, spreadMs, time } = evidence;
  const { reservedFrom, tellMs, isUntold, steadyLimits } = flowTiming(evidence);
  for (const tag of plan.flow.includes("holds") ? plan.tags : []) {
    const sends = sendsWith(evidence, tag);
    for (const refused of sends.filter(isRefusal)) {
      const { answeredAt, execution } = refused;
      const limitsUntil = (until) => steadyLimits(tag, ["on429", "probeMs"], reservedFrom(refused), until);
      if (execution?.isDeadLetter && isRefusal({ ...refused, status: execution.responseStatus }))
        if (limitsUntil(refused.endedAt)) yield `refusal counted: ${refused.triggerId} became a dead letter`;
      if (isUntold(refused)) continue;

      const heldUntil = answeredAt + leastWaitMs(refused) - spreadMs;
      const later = sends.filter((send) => reservedFrom(send) > answeredAt + tellMs);
      const releasedAt = Math.min(
        ...sends
          .filter((send) => send.writtenAt >= heldUntil && send.status && !isRefusal(send))
          .map(answerTimeOf),
      );
      for (const [index, send] of later.entries()) {
        const limits = limitsUntil(send.writtenAt);
        if (
          !limits ||
          send.writtenAt >= releasedAt ||
          mayBeReleased(evidence, tag, answeredAt, send.writtenAt)
        )
          break;
        const it = `${send.triggerId} at ${time(send.writtenAt)}, after ${tag} was refused at ${time(answeredAt)}`;
        if (send.writtenAt < heldUntil) yield `sent while held: ${it}`;
        // A breaker probes by the clock, and the refusal may have found it tripped.
        const isAwaited = (probe) =>
          answerTimeOf(probe) > send.writtenAt &&
          send.writtenAt - reservedFrom(probe) < (limits.probeMs ?? Infinity);
        if (later.slice(0, index).some(isAwaited)) yield `second probe: ${it}`;
      }
    }
  }
}

export function* checkBreakers(evidence: Evidence) {
  const { plan, spreadMs, time } = evidence;
  const { reservedFrom, tellMs, isUntold, steadyLimits } = flowTiming(evidence);
  const isFailure = (send) => !isRefusal(send) && (send.status ?? 500) >= 500;
  for (const tag of plan.flow.includes("breaker") ? plan.tags : []) {
    const sends = sendsWith(evidence, tag);
    for (const [index, send] of sends.entries()) {
      const others = sends.filter((other) => !isFailure(other) && answerTimeOf(other) <= send.writtenAt);
      const toldAt = (other) => (isUntold(other) ? Infinity : answerTimeOf(other) + tellMs);
      const rowFrom = Math.max(...others.map(toldAt));
      // What fails during a 429's hold, having left before it, is not counted.
      const countedFrom = Math.max(...others.filter(isRefusal).map(toldAt));
      const row = sends.filter(
        (other) =>
          isFailure(other) &&
          answerTimeOf(other) > rowFrom &&
          reservedFrom(other) > countedFrom &&
          toldAt(other) < reservedFrom(send),
      );
      if (row.length === 0) continue;
      const from = Math.min(...row.map(reservedFrom));
      const limits = steadyLimits(tag, ["breakerFailures", "probeMs", "on429"], from, send.writtenAt);
      if (
        !limits ||
        row.length < limits.breakerFailures ||
        mayBeReleased(evidence, tag, from, send.writtenAt)
      )
        continue;
      if (
        isFailure(send) &&
        send.execution?.isDeadLetter &&
        isFailure({ status: send.execution.responseStatus ?? undefined })
      )
        yield `probe counted: ${send.triggerId}, a probe of ${tag} at ${time(send.writtenAt)}, became a dead letter`;
      // The request before it was a probe, or had been let through when the breaker tripped.
      const previous = sends[index - 1];
      if (send.writtenAt - reservedFrom(previous) < limits.probeMs - tellMs - spreadMs)
        yield `breaker ignored: ${send.triggerId} at ${time(send.writtenAt)}, after ${row.length} failures of ${tag} and a request at ${time(previous.writtenAt)}`;
    }
  }
}
