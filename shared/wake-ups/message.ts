import * as v from "valibot";
import { inCurrentFormat, STORAGE_FORMAT } from "../migrations/steps/apply-steps.ts";

const common = { projectId: v.string(), at: v.number() };

const WakeUpSchema = v.variant("kind", [
  v.object({
    kind: v.literal("triggers"),
    ...common,
    ids: v.array(v.string()),
    /** Who found them in an index. Absent in the wake-up that goes with a trigger's own write. */
    via: v.optional(v.picklist(["span", "catch-up", "sweep", "rearm"])),
  }),
  v.object({ kind: v.literal("gate"), ...common, tag: v.string() }),
  v.object({ kind: v.literal("handover"), ...common, id: v.string() }),
  v.object({ kind: v.literal("policies"), ...common, tag: v.optional(v.string()) }),
  // Stands for all of a project's triggers that are due in a range. `pace` is how many a second to begin with.
  v.object({
    kind: v.literal("catch-up"),
    ...common,
    since: v.number(),
    through: v.number(),
    pace: v.optional(v.number()),
  }),
  v.object({ kind: v.literal("span"), at: v.number(), start: v.number() }),
  // Stands for all that the cleanup section of the due index has by then.
  v.object({ kind: v.literal("cleanup"), at: v.number() }),
  // Asks for nothing. On its way it keeps a dispatcher and an executor from going cold.
  v.object({ kind: v.literal("warm-up"), at: v.number() }),
]);

/** A hint that something needs attention at a time. The table is the truth, so a repeated or stale one is harmless. */
export type WakeUp = v.InferOutput<typeof WakeUpSchema>;

export type WakeUpOf<Kind extends WakeUp["kind"]> = Extract<WakeUp, { kind: Kind }>;

const MessageSchema = v.object({ format: v.number(), wakeUps: v.array(v.looseObject({})) });

/** The body of an SQS message, the input of a schedule and the executor's event. */
export type WakeUpMessage = v.InferOutput<typeof MessageSchema>;

export const TRIGGERS_PER_MESSAGE = 100;

/** A gate can fill an executor by itself, so few share one. */
const TRIGGERS_PER_GATE = 10;

/** These keep an executor's CPU busy, which would make a trigger beside them late. */
const KINDS_THAT_GO_ALONE: WakeUp["kind"][] = ["handover", "catch-up", "span", "cleanup"];

export function encodeMessage(wakeUps: WakeUp[]): string {
  return JSON.stringify({ format: STORAGE_FORMAT, wakeUps } satisfies WakeUpMessage);
}

export function wakeUpsIn(message: unknown): WakeUp[] {
  const { format, wakeUps } = v.parse(MessageSchema, message);
  return wakeUps.map((wakeUp) => v.parse(WakeUpSchema, inCurrentFormat(wakeUp, format, "wake-up")));
}

/** Oldest first, with one wake-up for all the triggers that differ only in their ids. */
export function merge(wakeUps: WakeUp[]): WakeUp[] {
  const merged = new Map<unknown, WakeUp>();
  for (const wakeUp of wakeUps) {
    if (wakeUp.kind !== "triggers") {
      merged.set(JSON.stringify(wakeUp), wakeUp);
      continue;
    }
    const name = `${wakeUp.projectId} ${wakeUp.at} ${wakeUp.via}`;
    const earlier = merged.get(name);
    if (earlier?.kind === "triggers") for (const id of wakeUp.ids) earlier.ids.push(id);
    else merged.set(name, { ...wakeUp, ids: [...wakeUp.ids] });
  }
  return [...merged.values()].sort((a, b) => a.at - b.at);
}

/** Packs wake-ups into as few messages as keep each within one executor's share, oldest first. */
export function pack(wakeUps: WakeUp[]): WakeUp[][] {
  const messages: WakeUp[][] = [];
  let room = 0;
  const add = (wakeUp: WakeUp, share: number): void => {
    if (share > room) {
      messages.push([]);
      room = TRIGGERS_PER_MESSAGE;
    }
    messages.at(-1)?.push(wakeUp);
    room -= share;
  };
  for (const wakeUp of merge(wakeUps)) {
    if (wakeUp.kind !== "triggers") {
      add(wakeUp, KINDS_THAT_GO_ALONE.includes(wakeUp.kind) ? TRIGGERS_PER_MESSAGE : TRIGGERS_PER_GATE);
      continue;
    }
    for (let packed = 0; packed < wakeUp.ids.length; ) {
      const ids = wakeUp.ids.slice(packed, packed + (room || TRIGGERS_PER_MESSAGE));
      add({ ...wakeUp, ids }, ids.length);
      packed += ids.length;
    }
  }
  return messages;
}
