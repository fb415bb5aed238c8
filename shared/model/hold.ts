import { type Answer, isOutage } from "../rules/answers.ts";
import { MINUTE_MS } from "../rules/durations.ts";
import type { Limits } from "../rules/policy-resolution.ts";
import type { Opening } from "./opening.ts";

/** The `until` of a 410's hold, which has no probes. JSON has no Infinity. */
const NO_END = Number.MAX_SAFE_INTEGER;

/**
 * A target's answers can hold a tag. Nothing leaves before `until`. Then one request goes, the probe,
 * and its answer releases the tag or holds it again. Each change is a pure function here.
 */
export interface Hold {
  reason: "429" | "breaker" | "410";
  since: number;
  until: number;
  /** How many probes in a row were told to wait. */
  refusedProbes?: number;
  /** No other probe goes before this one is answered, or before its `until`. */
  probe?: { id: string; until: number };
}

/** The part of a gate that answers change. */
export interface Health {
  hold?: Hold;
  /** In a row, for the breaker. */
  failures?: number;
  /** Under `on429: "hold"`: when a request last succeeded. */
  acceptedAt?: number;
}

export interface Probe {
  id: string;
  /** When it could leave. */
  at: number;
}

/** What a probe knows of its tag, for the judge of its attempt. */
export interface Probing extends Pick<Hold, "reason">, Pick<Health, "acceptedAt"> {
  /** 1, and one more for each probe in a row that was refused. */
  number: number;
}

/** For the gate: an answer or, if there is none, that a probe was never sent. */
export interface Feedback {
  limits: Limits;
  answer?: Answer;
  probe?: Probe;
}

const WAIT_MS = { least: 1000, first: 5000, longest: 5 * MINUTE_MS };

export function heedsAnswers({ holdsOn429, breaker, disablesOn410 }: Limits): boolean {
  return Boolean(holdsOn429 ?? breaker ?? disablesOn410);
}

/** A hold ends with the setting that caused it. */
export function holdUnder({ hold }: Health, limits: Limits): Hold | undefined {
  const settings = { 429: limits.holdsOn429, breaker: limits.breaker, 410: limits.disablesOn410 };
  return hold && settings[hold.reason] ? hold : undefined;
}

/** Undefined if only a release ends it. */
export function probeTimeOf({ until }: Hold): number | undefined {
  return until === NO_END ? undefined : until;
}

/** For the first request. After a 429 the probe's answer is awaited, while a breaker probes by the clock. */
export function holdOpening({ reason, until, probe }: Hold, now: number): Opening {
  if (until === NO_END) return { at: Infinity, isCertain: true };
  if (!probe || probe.until <= Math.max(now, until)) return { at: until, isCertain: true };
  return { at: probe.until, isCertain: reason === "breaker" };
}

/** `overBy` is when the probe has ended even if its executor has died. */
export function probing(hold: Hold, { breaker }: Limits, { id, at }: Probe, overBy: number): Hold {
  const until = hold.reason === "breaker" && breaker ? at + breaker.probeMs : overBy;
  return { ...hold, probe: { id, until } };
}

export function holdsTag({ holdsOn429, disablesOn410 }: Limits, { kind, isRefusal }: Answer): boolean {
  return Boolean(kind === "gone" ? disablesOn410 : holdsOn429 && isRefusal);
}

export function holdWaitMs({ waitMs }: Answer, refusedProbes: number): number {
  return Math.max(waitMs ?? Math.min(WAIT_MS.first * 2 ** refusedProbes, WAIT_MS.longest), WAIT_MS.least);
}

function afterRefusal(hold: Hold | undefined, answer: Answer): Hold {
  const refusedProbes = hold?.reason === "429" ? (hold.refusedProbes ?? 0) + 1 : 0;
  return {
    reason: "429",
    since: hold?.since ?? answer.at,
    until: answer.at + holdWaitMs(answer, refusedProbes),
    refusedProbes,
  };
}

function afterFailure(
  { hold, failures = 0 }: Health,
  { breaker }: Limits,
  answer: Answer,
  probe?: Probe,
): Health {
  if (breaker && hold?.reason === "breaker" && probe)
    return { hold: { ...hold, until: probe.at + breaker.probeMs }, failures };
  if (breaker && failures + 1 >= breaker.failures) {
    const tripped = {
      reason: "breaker",
      since: hold?.since ?? answer.at,
      until: answer.at + breaker.probeMs,
    } as const;
    return { hold: tripped, failures: failures + 1 };
  }
  // A probe that got no answer says nothing of the target's limit, so the next request probes again.
  return { hold: answer.kind === "none" ? hold : undefined, failures: breaker && failures + 1 };
}

function withHoldAfter(health: Health, { limits, answer, probe }: Feedback): Health {
  if (health.hold?.reason === "410") return { hold: health.hold, failures: undefined };
  if (answer?.kind === "gone" && holdsTag(limits, answer))
    return { hold: { reason: "410", since: answer.at, until: NO_END }, failures: undefined };
  const current = holdUnder(health, limits);
  // The request left before the setting that has since caused a hold.
  if (health.hold && !current && !(answer && holdsTag(limits, answer)))
    return { hold: health.hold, failures: health.failures };
  const hold = current?.probe && current.probe.id === probe?.id ? { ...current, probe: undefined } : current;
  const { failures } = health;
  if (!answer) return { hold, failures };

  // A request that left before the hold had run out can only prolong it.
  if (hold && (!probe || probe.at < hold.until)) {
    const askedUntil = holdsTag(limits, answer) ? afterRefusal(undefined, answer).until : 0;
    return { hold: { ...hold, until: Math.max(hold.until, askedUntil) }, failures };
  }
  if (holdsTag(limits, answer)) return { hold: afterRefusal(hold, answer), failures: undefined };
  return isOutage(answer)
    ? afterFailure({ hold, failures }, limits, answer, probe)
    : { hold: undefined, failures: undefined };
}

/** Told twice, it only counts a failure twice. */
export function afterFeedback(health: Health, feedback: Feedback): Health {
  const { limits, answer } = feedback;
  const isAccepted = limits.holdsOn429 && answer?.kind === "success";
  const acceptedAt = isAccepted ? Math.max(answer.at, health.acceptedAt ?? 0) : health.acceptedAt;
  return { ...withHoldAfter(health, feedback), acceptedAt };
}
