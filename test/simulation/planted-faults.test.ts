import { testPlantedFaults } from "./catching.ts";
import { isGate, misdirect, onEveryCall, onWrites, rewriting, stripCondition } from "./planting.ts";

const isClaim = (record) => record.status === "running";
const isNew = (record) => record.status === "registered";

const PLANTED_FAULTS = [
  {
    fault: "a claim without its condition, when wake-ups repeat",
    plant: onWrites(isClaim, stripCondition),
    plan: { hazards: ["unrulyMessages"] },
    caught: /^sent twice/,
  },
  {
    fault: "a claim without its condition, when clients cancel",
    plant: onWrites(isClaim, stripCondition),
    plan: { actions: ["schedule", "cancel"], actionsPerClient: 8 },
    caught: /^sent after a cancel/,
  },
  {
    fault: "a claim without its condition, when clients edit",
    plant: onWrites(isClaim, stripCondition),
    plan: { actions: ["schedule", "edit"], actionsPerClient: 8 },
    caught: /^edit lost/,
  },
  {
    fault: "a result that its executor does not store",
    plant: onWrites((record) => record.execution?.response, misdirect),
    caught: /^result lost/,
  },
  {
    fault: "a gate's write without its condition",
    plant: onWrites(isGate, stripCondition),
    plan: { tags: ["a"], actions: ["bulk"] },
    caught: /^limit exceeded/,
  },
  {
    fault: "a gate that forgets its starts",
    plant: onWrites(
      isGate,
      rewriting((gate) => Object.assign(gate, { recent: [], total: 0 })),
    ),
    plan: { tags: ["a"], actions: ["bulk"] },
    caught: /^limit exceeded: .* within/,
  },
  {
    fault: "a tick without its condition",
    plant: onWrites((record, caller) => record.schedule && caller === "executor", stripCondition),
    plan: { actions: ["cron"], hazards: ["unrulyMessages"], actionsPerClient: 1 },
    caught: /^cron doubled/,
  },
  {
    fault: "a cron that the sweeper cannot find",
    plant: onWrites(
      (record) => record.schedule,
      ({ Item }) => delete Item.duePk,
    ),
    plan: { actions: ["cron"], hazards: ["lostMessages"], actionsPerClient: 1 },
    caught: /^cron stopped/,
  },
  {
    fault: "a trigger that the sweeper cannot find",
    plant: onWrites(isNew, ({ Item }) => delete Item.duePk),
    plan: { hazards: ["lostMessages"] },
    caught: /^no visible end: .* is still registered/,
  },
  {
    fault: "a lease that the sweeper cannot find",
    plant: onWrites(isClaim, ({ Item }) => delete Item.duePk),
    plan: { features: ["slowTarget"], hazards: ["crashes"] },
    caught: /^no visible end: .* is still running/,
  },
  {
    fault: "a due time stored 50 ms early",
    plant: onWrites(
      isNew,
      rewriting(({ next }) => Object.assign(next, { at: next.at - 50 })),
    ),
    caught: /^sent early/,
  },
  {
    fault: "a callback that is never stored",
    plant: onWrites((record) => record.kind === "callback", misdirect),
    plan: { features: ["callbacks"] },
    caught: /^callback lost/,
  },
  {
    fault: "an idempotency record that is never stored",
    plant: onWrites((record) => record.idempotencyKey, misdirect),
    plan: { callFaults: ["kill-after"], faultChance: 0.2 },
    caught: /^created twice/,
  },
  {
    fault: "a quota charge that always fits",
    plant: onEveryCall(
      (call) => call.input.ExpressionAttributeValues?.[":mostUsed"],
      (input) => Object.assign(input.ExpressionAttributeValues, { ":mostUsed": { N: "1000" } }),
    ),
    plan: { quota: 3 },
    caught: /^quota exceeded/,
  },
  {
    fault: "a waiting trigger that stays in the sweeper's index",
    plant: onWrites(
      (record) => record.place,
      ({ Item }) => Object.assign(Item, { duePk: { S: "triggers#0" }, dueAt: { N: "0" } }),
    ),
    plan: { tags: ["a"], pauseChance: 1, clients: 1 },
    caught: /^waiting is not free/,
  },
  {
    fault: "a claim without its condition, when clients erase",
    plant: onWrites(isClaim, stripCondition),
    plan: { actions: ["schedule", "erase"], actionsPerClient: 8 },
    caught: /^sent after an erasure/,
  },
  {
    fault: "a result without its condition, when clients erase",
    plant: onWrites((record) => record.status === "completed", stripCondition),
    plan: { actions: ["schedule", "erase"], features: ["slowTarget"], actionsPerClient: 8 },
    caught: /^not erased/,
  },
  {
    fault: "a partial edit that is not stored",
    plant: onWrites((_, caller) => caller === "api", misdirect),
    plan: { actions: ["schedule", "patch"], actionsPerClient: 8 },
    caught: /^edit lost: .* without x-patch/,
  },
  {
    fault: "wake-ups that come two seconds late",
    plant: onEveryCall({ operation: "SendMessageBatch" }, ({ Entries }) => {
      for (const entry of Entries) entry.DelaySeconds += 2;
    }),
    caught: /^held back/,
  },
];

testPlantedFaults(PLANTED_FAULTS);
