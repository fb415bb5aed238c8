import type { Probing } from "../model/hold.ts";
import type { Answer } from "../rules/answers.ts";
import { type WeightSource, weightIn } from "../rules/weight-source.ts";

/** One request's standing with one of its tags. */
export interface Permit {
  /** When the tag has room for it. */
  notBefore: number;
  /** The reservation's deadline. By then the request must be counted as started. */
  sendBy: number;
  /** Whether the tag has a rate, under which the request may not leave after that deadline. */
  isRated: boolean;
  /** Set if the tag is held, and this request is its probe. */
  probing?: Probing;
  /** Whether an answer has held the tag since this was given, as far as this executor knows. */
  isHeld(): boolean;
  started(at: number): void;
  /** Only the first one counts. */
  answered(answer: Answer): void;
  /** Where an answer has the weight that it counts in the end. */
  weightFrom?: WeightSource;
  /** After `started`. Only the first one that finds the weight counts. */
  weigh(headers: Record<string, string>, body?: Buffer): void;
  /** Under a cap: gives its slot back early, once the gate counts the request among its jobs. */
  handOverSlot?(): void;
  /** Without `started` before it, this gives the reservation back unused. Only the first one counts. */
  ended(): void;
}

interface PermitListener {
  onStart(at: number): void;
  /** With no answer, the request was never sent. */
  onAnswer?(answer: Answer | undefined): void;
  onWeight?(weight: number): void;
  onEnd(hasStarted: boolean): void;
}

/** A permit that tells its listener of each step once. */
export function newPermit(
  terms: Omit<Permit, "started" | "answered" | "weigh" | "ended">,
  listener: PermitListener,
): Permit {
  let state: "reserved" | "started" | "ended" = "reserved";
  let isAnswered = false;
  let isWeighed = false;
  const answered = (answer: Answer | undefined): void => {
    if (!isAnswered) listener.onAnswer?.(answer);
    isAnswered = true;
  };
  return {
    answered,
    ...terms,
    started(at) {
      if (state !== "reserved") return;
      state = "started";
      listener.onStart(at);
    },
    weigh(headers, body) {
      const weight = terms.weightFrom && !isWeighed ? weightIn(terms.weightFrom, headers, body) : undefined;
      if (weight === undefined) return;
      isWeighed = true;
      listener.onWeight?.(weight);
    },
    ended() {
      if (state === "ended") return;
      const hasStarted = state === "started";
      state = "ended";
      answered(undefined);
      listener.onEnd(hasStarted);
    },
  };
}
