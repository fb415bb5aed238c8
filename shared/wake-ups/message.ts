import * as v from "valibot";
import { STORAGE_FORMAT } from "../store/table-schema.ts";

const common = { projectId: v.string(), at: v.number() };

const WakeUpSchema = v.variant("kind", [
  // `revision` only sets a lone trigger's schedule apart from those of its earlier edits.
  v.object({
    kind: v.literal("triggers"),
    ...common,
    ids: v.array(v.string()),
    revision: v.optional(v.number()),
  }),
  v.object({ kind: v.literal("gate"), ...common, tag: v.string() }),
  v.object({ kind: v.literal("handover"), ...common, id: v.string() }),
  v.object({ kind: v.literal("policies"), ...common }),
  // Asks for nothing. On its way it keeps a dispatcher and an executor from going cold.
  v.object({ kind: v.literal("warm-up"), at: v.number() }),
]);

/** A hint that something needs attention at a time. The table is the truth, so a repeated or stale one is harmless. */
export type WakeUp = v.InferOutput<typeof WakeUpSchema>;

const MessageSchema = v.object({ format: v.literal(STORAGE_FORMAT), wakeUps: v.array(WakeUpSchema) });

/** The body of an SQS message, the input of a schedule and the executor's event. */
export type WakeUpMessage = v.InferOutput<typeof MessageSchema>;

export const TRIGGERS_PER_MESSAGE = 100;

/** A gate can fill an executor by itself, so few share one. */
const TRIGGERS_PER_GATE = 10;

export function encodeMessage(wakeUps: WakeUp[]): string {
  return JSON.stringify({ format: STORAGE_FORMAT, wakeUps } satisfies WakeUpMessage);
}

export function wakeUpsIn(message: unknown): WakeUp[] {
  return v.parse(MessageSchema, message).wakeUps;
}

/** Packs wake-ups into as few messages as keep each within one executor's share, in the order given. */
export function pack(wakeUps: WakeUp[]): WakeUp[][] {
  const messages: WakeUp[][] = [];
  let message: WakeUp[] = [];
  let load = Infinity;
  const makeRoom = (weight: number): void => {
    if (load + weight > TRIGGERS_PER_MESSAGE) {
      message = [];
      messages.push(message);
      load = 0;
    }
    load += weight;
  };
  for (const wakeUp of wakeUps) {
    if (wakeUp.kind !== "triggers") {
      makeRoom(wakeUp.kind === "handover" ? TRIGGERS_PER_MESSAGE : TRIGGERS_PER_GATE);
      message.push(wakeUp);
      continue;
    }
    for (const id of wakeUp.ids) {
      makeRoom(1);
      const last = message.at(-1);
      if (last?.kind === "triggers" && last.projectId === wakeUp.projectId && last.at === wakeUp.at)
        last.ids.push(id);
      else message.push({ ...wakeUp, ids: [id] });
    }
  }
  return messages;
}
