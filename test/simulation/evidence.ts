/** What the target saw and what the API shows at the end, joined to what the clients did. */

import { groupBy } from "../../shared/runtime/collections.ts";
import { CALLBACK_PATH, SEND_PATH, type Stage } from "./definitions.ts";
import { historyIn, type Version } from "./history.ts";
import type { PauseSpan } from "./operator.ts";
import type { Era } from "./policies.ts";
import type { Storm } from "./storm.ts";

const TIME_FIELDS = ["scheduledAt", "startedAt", "completedAt", "createdAt", "updatedAt", "expiresAt"];

function withNumericTimes(view) {
  const times = TIME_FIELDS.filter((name) => view[name]).map((name) => [name, Date.parse(view[name])]);
  return { ...view, ...Object.fromEntries(times) };
}

/** Requests are signed, and the id in the signature names the trigger. */
const triggerIdOf = ({ headers }) => /^msg_(.+)_\d+$/.exec(headers["webhook-id"])[1];

/** An execution's id starts with the time for which it was claimed. */
export const claimedFor = ({ id }: { id: string }) => Number.parseInt(id.replace("-", "").slice(0, 12), 16);

/** A finished trigger can still be edited, so what it was when it ended may not be what it is. */
function endOf(versions: Version[] = []) {
  const stateOf = ({ record }: Version) => [record.status, record.scheduledAt, record.execution?.id].join();
  const end = versions[versions.findLastIndex((each) => stateOf(each) !== stateOf(versions.at(-1))) + 1];
  return { endedAs: end?.definition, endedAt: end?.writtenAt };
}

/** An instance can be moved away from the time of its run. One that a call added was never its cron's pending one. */
const runOf = (history: Map<string, Version[]>, { id, recurringId }) => ({
  runAt: history.get(id).at(-1).record.run.at,
  isExtraRun: !history.get(recurringId).some(({ record }) => record.pending.id === id),
});

export type Evidence = Awaited<ReturnType<typeof gatherEvidence>>;

export async function gatherEvidence(stage: Stage, storm: Storm, eras: Era[], pauses: PauseSpan[]) {
  const { plan, world, ledger, parts } = stage;
  const past = historyIn(stage);
  const { history, definitionAt } = past;
  const executionsOf = groupBy((await world.executions()).map(withNumericTimes), (each) => each.triggerId);
  for (const executions of executionsOf.values())
    executions.sort((a, b) => a.attemptNumber - b.attemptNumber);
  const isCallback = ({ path }) => path.startsWith(CALLBACK_PATH);

  const sends = world.target.arrivals
    .filter(({ path }) => path.startsWith(SEND_PATH))
    .map((arrival) => {
      const triggerId = triggerIdOf(arrival);
      const senderTime = arrival.writtenAt + arrival.skewMs;
      const execution = executionsOf.get(triggerId)?.findLast(({ startedAt }) => startedAt <= senderTime);
      return {
        ...arrival,
        triggerId,
        senderTime,
        execution,
        definition: definitionAt(triggerId, arrival.url, arrival.writtenAt),
      };
    });
  const sendsOf = groupBy(sends, (send) => send.triggerId);

  const triggers = (await world.triggers()).map((view) => ({
    ...withNumericTimes(view),
    definition: definitionAt(view.id, view.url),
    ...endOf(history.get(view.id)),
    ...(view.recurringId && runOf(history, view)),
    executions: executionsOf.get(view.id) ?? [],
    sends: sendsOf.get(view.id) ?? [],
  }));
  const callbacks = world.target.arrivals.filter(isCallback).map((arrival) => ({
    ...arrival,
    told: JSON.parse(arrival.text),
  }));
  const moves = ledger.operations.filter(
    ({ kind, outcome }) => ["shift", "run"].includes(kind) && outcome !== "refused",
  );

  return {
    ...ledger,
    plan,
    world,
    storm,
    eras,
    pauses,
    sends,
    callbacks,
    ...past,
    parts,
    triggers,
    triggerById: new Map(triggers.map((trigger) => [trigger.id, trigger])),
    /** When the table first had the trigger. */
    storedAt: (id: string) => history.get(id)?.[0].writtenAt ?? Infinity,
    /** The calls that may have given the trigger another time before then, and left its definition as it was. */
    movesOf: (id: string, before = Infinity) =>
      moves.filter(({ triggerId = id, startedAt }) => triggerId === id && startedAt <= before),
    /** How far apart two clocks can be. */
    spreadMs: 2 * plan.skewMs,
    time: (at: number) => `${((at - world.start) / 1000).toFixed(3)} s`,
  };
}
