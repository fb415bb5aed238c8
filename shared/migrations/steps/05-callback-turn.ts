import type { Step } from "./step.ts";

interface OldTrigger {
  status?: string;
  turn?: number;
  definition?: { callbackUrl?: string };
}

/** Until release 0.2, only a trigger's last turn had a callback, and nothing named it. */
export const callbackTurn: Step = {
  format: 2,
  kind: "T",
  up: (old: OldTrigger) =>
    old.definition?.callbackUrl && (old.status === "completed" || old.status === "expired")
      ? { ...old, callbackTurn: old.turn }
      : old,
};
