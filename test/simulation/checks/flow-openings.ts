/** For the check of punctuality: when a pause, a hold, an order or a heavy trigger can have stopped holding a request back. */
import { SECOND } from "../../support/world.ts";
import type { Evidence } from "../evidence.ts";
import { isPausedBy } from "../operator.ts";
import { limitsIn } from "../policies.ts";
import { BINDS_MS, sendsWith } from "./flow-timing.ts";
import { answerTimeOf, isRefusal, leastWaitMs } from "./holds.ts";

const DOUBLED_WAITS_MS = [5, 10, 20, 40].map((seconds) => seconds * SECOND);
const aroundReply = (at: number) => [at - 100, at + BINDS_MS / 2];

function* openingsOfHolds(evidence: Evidence, tag: string, allLimits, except) {
  const holds = allLimits.some(({ on429 }) => on429);
  const probesMs = allLimits.flatMap(({ probeMs }) => probeMs ?? []);
  if (!holds && probesMs.length === 0) return;
  for (const send of sendsWith(evidence, tag).filter((other) => other !== except)) {
    const at = answerTimeOf(send);
    yield at;
    if (holds && isRefusal(send))
      yield* (send.retryAfter ? [leastWaitMs(send)] : DOUBLED_WAITS_MS).map((waitMs) => at + waitMs);
    yield* probesMs.flatMap((probeMs) => [send.writtenAt + probeMs - 100, at + probeMs]);
  }
  for (const each of evidence.operations)
    if (each.kind === "release" && each.tag === tag) yield each.startedAt;
}

/** A trigger ahead may leave with no request: by its expiry, or by a call. A bulk call holds its tags until it ends. */
function* openingsOfDepartures({ operations, triggers, placements }: Evidence, tag: string) {
  for (const { endedAs: definition, status, endedAt, expiresAt } of triggers) {
    if (!definition.tags.includes(tag)) continue;
    if (definition.mayExpire) yield* [definition.expiresAt, expiresAt].flatMap((at) => [at + 1, at + SECOND]);
    if (["cancelled", "skipped", "expired"].includes(status)) yield endedAt;
  }
  const isEdit = (operation) =>
    placements.some((each) => each.operation === operation && each.definition.customKey) ||
    operation.triggerId;
  for (const operation of operations) {
    const { kind, definitions = [], startedAt, endedAt } = operation;
    const isBulk = definitions.filter(({ tags }) => tags.includes(tag)).length > 1;
    if (
      /^(declare|cancel|erase|shift|run|pauseCron)/.test(kind) ||
      (kind.startsWith("patch") && definitions.length > 0) ||
      (kind === "place" && (isBulk || isEdit(operation)))
    )
      yield* [startedAt, endedAt];
  }
}

export function* flowOpeningsOf(evidence: Evidence, send) {
  const { plan, pauses, eras } = evidence;
  if (plan.flow.length === 0) return;
  for (const { until, liftedAt } of pauses.filter((pause) => isPausedBy(pause, send.definition.tags)))
    yield* [until, ...(liftedAt ? aroundReply(liftedAt) : [])];
  for (const tag of send.definition.tags) {
    const allLimits = eras.flatMap((era) => limitsIn(era, tag) ?? []);
    yield* openingsOfHolds(evidence, tag, allLimits, send);
    if (allLimits.some(({ ordered, isRated }) => ordered || (isRated && plan.flow.includes("weights"))))
      yield* openingsOfDepartures(evidence, tag);
  }
}
