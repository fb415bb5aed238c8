import { type Answer, answerOf, isAccepted, isOutage, type ResponseHead } from "../rules/answers.ts";
import type { AttemptSettings } from "../rules/attempt-settings.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../rules/durations.ts";
import { retryWaitMs } from "../rules/retries.ts";
import { holdWaitMs, type Probing } from "./hold.ts";

/** What a trigger remembers while it is refused again and again, from the first time that it was a probe. */
export interface Refused {
  lastProbeAt: number;
  /** When it was found that the target accepts other requests between its probes. */
  singledOutAt?: number;
}

/** All that bears on an attempt besides its answer, as it was when the attempt was claimed. */
export interface Terms extends Omit<AttemptSettings, "timeoutSeconds"> {
  /** For each held tag whose probe it is. */
  probes?: Probing[];
  refused?: Refused;
  /** Set if the target may acknowledge it later. `isAwaited` once no executor waits for it. */
  job?: { timeoutSeconds: number; slotId: string; tags: string[]; isAwaited?: true };
  /** It has been cancelled meanwhile, so this attempt is its last. */
  isCancelled?: boolean;
}

export interface Attempted extends Terms {
  /** Among the attempts that count against its retries, this one included. */
  countedNumber: number;
  endedAt: number;
  /** Absent after a network failure. */
  response?: ResponseHead;
  /** It was sent with an OAuth 2 token that the target refused, and another has yet to be tried. */
  hasStaleToken?: boolean;
  /** From 0 up to 1. */
  randomFraction: number;
}

export type Judgement =
  | { kind: "success" | "awaitAck" | "cancelled" | "deadLetter" }
  | { kind: "retry"; at: number; isCounted: boolean; refused?: Refused }
  /** It goes back to its place in line, to wait for the tag that its answer has held. It is not counted. */
  | { kind: "hold"; refused?: Refused };

/** After this many probes of a hold, each lets the next trigger try: the target may be refusing only that request. */
const PROBES_IN_PLACE = 2;
/** Later probes of a hold are refused so long after the target last accepted any that it says nothing of them. */
const TELLING_PROBES = 10;
/** The hold is over a moment before a trigger that stepped aside is back, whatever its rank. */
const STEP_ASIDE_MS = 300;
/** Each try holds the tag, so one that is singled out comes ever more seldom. */
const SINGLED_OUT_MS = { leastWait: MINUTE_MS, longestWait: HOUR_MS, givenUpAfter: DAY_MS };

function judgeRefusal({ probes = [], refused: before }: Attempted, answer: Answer): Judgement {
  const { at } = answer;
  const isProbe = probes.length > 0;
  const probeNumber = Math.max(0, ...probes.map(({ number }) => number));
  const wereOthersAccepted =
    isProbe && probes.every(({ acceptedAt = 0 }) => acceptedAt > (before?.lastProbeAt ?? Infinity));
  const singledOutAt =
    before?.singledOutAt ?? (wereOthersAccepted && probeNumber <= TELLING_PROBES ? at : undefined);
  const refused = isProbe ? { lastProbeAt: at, singledOutAt } : before;
  const asideUntil = (time: number): Judgement => ({
    kind: "retry",
    at: Math.max(time, at + holdWaitMs(answer, probeNumber) + STEP_ASIDE_MS),
    isCounted: false,
    refused,
  });
  if (singledOutAt === undefined)
    return probeNumber > PROBES_IN_PLACE ? asideUntil(at) : { kind: "hold", refused };

  const { leastWait, longestWait, givenUpAfter } = SINGLED_OUT_MS;
  const endsAt = singledOutAt + givenUpAfter;
  // Any request can be refused in a crowd. Only a probe has waited as it was asked to, and gone alone.
  if (at >= endsAt) return isProbe ? { kind: "deadLetter" } : { kind: "hold", refused };
  return asideUntil(Math.min(endsAt, at + Math.min(Math.max(at - singledOutAt, leastWait), longestWait)));
}

/** What follows from an attempt. The first rule that applies decides. */
export function judgeAttempt(attempt: Attempted): Judgement {
  const { retry, probes, endedAt } = attempt;
  const answer = answerOf(attempt.response, endedAt);
  if (attempt.job && isAccepted(attempt.response)) return { kind: "awaitAck" };
  if (answer.kind === "success") return { kind: "success" };
  if (attempt.isCancelled) return { kind: "cancelled" };
  if (answer.forbidsRetry || (attempt.endsOn410 && answer.kind === "gone")) return { kind: "deadLetter" };
  if (attempt.hasStaleToken) return { kind: "retry", at: endedAt, isCounted: false };
  if (attempt.waitsOutHolds && answer.isRefusal) return judgeRefusal(attempt, answer);
  // It goes to the back of the line, so that a request that always fails can't keep the breaker open.
  if (isOutage(answer) && probes?.some(({ reason }) => reason === "breaker"))
    return { kind: "retry", at: endedAt + Math.max(0, answer.waitMs ?? 0), isCounted: false };

  const waitMs = retry && retryWaitMs(retry, attempt.countedNumber, answer, attempt.randomFraction);
  return waitMs === undefined
    ? { kind: "deadLetter" }
    : { kind: "retry", at: endedAt + waitMs, isCounted: true };
}
