import { hasEnded } from "../../shared/model/runs.ts";
import type { RecurringRecord, TriggerRecord } from "../../shared/model/trigger.ts";
import { compareText } from "../../shared/runtime/collections.ts";
import { mapConcurrently } from "../../shared/runtime/concurrency.ts";
import { scheduleTriggers } from "../../shared/scheduling/schedule.ts";
import { readCustomKeys } from "../../shared/store/custom-keys.ts";
import { pendingListing } from "../../shared/store/pending-index.ts";
import { noteNewSchedule, readNewScheduleIds } from "../../shared/store/qstash-items.ts";
import { readListedTriggers } from "../../shared/store/trigger-lists.ts";
import { readTriggers } from "../../shared/store/triggers.ts";
import { endRecurring, pauseRecurring, resumeRecurring } from "../../shared/triggers/pause-recurring.ts";
import type { Call } from "./http/route.ts";
import type { Endpoint } from "./publishing/destination.ts";
import { inputOfStored, type MessageInput } from "./publishing/message.ts";

/** A schedule is a recurring trigger, or for a URL group one for each endpoint. They are numbered in their custom keys. */

const AT_ONCE = 16;
const PAGE_SIZE = 500;

const customKeyOf = (scheduleId: string, number: number): string => `qstash/schedule/${scheduleId}/${number}`;

function isLive(trigger: TriggerRecord | undefined): trigger is RecurringRecord {
  return trigger?.kind === "recurring" && trigger.definition.qstash !== undefined && !hasEnded(trigger);
}

/** Empty if there is no such schedule. */
export async function readSchedule(
  { services, projectId }: Call,
  scheduleId: string,
): Promise<RecurringRecord[]> {
  const triggers: RecurringRecord[] = [];
  for (let from = 0, length = 2; ; from += length, length *= 2) {
    const keys = Array.from({ length }, (_, at) => customKeyOf(scheduleId, from + at));
    const ids = (await readCustomKeys(services, projectId, keys)).flatMap((key) => key?.triggerId ?? []);
    triggers.push(...(await readTriggers(services, projectId, ids)).filter(isLive));
    if (ids.length < length) return triggers;
  }
}

/** One trigger of each, oldest first. */
export async function listSchedules({ services, projectId }: Call): Promise<RecurringRecord[]> {
  const triggers = await readTriggers(services, projectId, await readNewScheduleIds(services, projectId));
  const listing = pendingListing(projectId, { recurring: Infinity });
  let after: string | undefined;
  do {
    const page = await readListedTriggers(services, projectId, listing, { after, limit: PAGE_SIZE });
    triggers.push(...page.listed.map(({ trigger }) => trigger));
    after = page.resumeAfter;
  } while (after !== undefined);
  const live = triggers.filter(isLive).sort((a, b) => compareText(a.id, b.id));
  return [...new Map(live.map((trigger) => [trigger.definition.qstash?.scheduleId, trigger])).values()];
}

export async function setPaused(
  { services, projectId }: Call,
  ids: string[],
  isPaused: boolean,
): Promise<void> {
  await mapConcurrently(ids, AT_ONCE, (id) =>
    isPaused ? pauseRecurring(services, projectId, id, undefined) : resumeRecurring(services, projectId, id),
  );
}

/** Messages of earlier runs go on. */
export async function endTriggers({ services, projectId }: Call, triggers: RecurringRecord[]): Promise<void> {
  await mapConcurrently(triggers, AT_ONCE, ({ id }) => endRecurring(services, projectId, id));
}

/** Replaces any schedule with the id. A repeat finishes a call that broke off. */
export async function putSchedule(
  call: Call,
  scheduleId: string,
  inputs: MessageInput[],
  isPaused = false,
): Promise<void> {
  const { services, caller, projectId } = call;
  const before = await readSchedule(call, scheduleId);
  const keyed = inputs.map((input, number) => ({ ...input, customKey: customKeyOf(scheduleId, number) }));
  const stored = await scheduleTriggers(services, caller, keyed);
  const ids = stored.map(({ triggerId }) => triggerId);
  await mapConcurrently(ids.slice(0, 1), 1, (id) => noteNewSchedule(services, projectId, id));
  const others = stored.flatMap(({ triggerId, status }) =>
    (status === "paused") === isPaused ? [] : triggerId,
  );
  await setPaused(call, others, isPaused);
  await endTriggers(
    call,
    before.filter(({ id }) => !ids.includes(id)),
  );
}

export async function schedulesOfGroup(call: Call, topicName: string): Promise<RecurringRecord[]> {
  return (await listSchedules(call)).filter(({ definition }) => definition.qstash?.topicName === topicName);
}

/** After a change to its URL group. */
export async function pointAt(call: Call, trigger: RecurringRecord, endpoints: Endpoint[]): Promise<void> {
  const { timezone, runDelaySeconds } = trigger.definition;
  const stored = await inputOfStored(call, trigger.definition, trigger.schedule);
  const inputs = endpoints.map(({ url, endpointName }) => ({
    ...stored,
    timezone,
    runDelaySeconds,
    request: { ...stored.request, url },
    qstash: { ...stored.qstash, endpointName },
  }));
  await putSchedule(call, stored.qstash.scheduleId ?? "", inputs, trigger.status === "paused");
}
