import { MAX_ITEMS } from "../../../shared/contract/size-limits.ts";
import { type DeliveryRecord, isCancellable, type TriggerRecord } from "../../../shared/model/trigger.ts";
import { refuse } from "../../../shared/rules/refusal.ts";
import { isId } from "../../../shared/runtime/ids.ts";
import { readRunningIds } from "../../../shared/store/due-index.ts";
import { readTriggers } from "../../../shared/store/triggers.ts";
import { scanByDueTime } from "../../../shared/triggers/scan-by-due-time.ts";
import type { Call } from "../http/route.ts";
import { isMessage } from "./filter.ts";

export const PAGE_SIZE = 200;
/** A program that publishes and then cancels by filter expects its message to be found. */
const USUAL_INDEX_LAG_MS = 1000;

export function messagesAmong({ services }: Call, triggers: (TriggerRecord | undefined)[]): DeliveryRecord[] {
  return triggers.filter((trigger) => isMessage(trigger, services.clock.now()));
}

/** Passes over ids that name no message. */
export async function readMessages(call: Call, ids: string[]): Promise<DeliveryRecord[]> {
  if (ids.length > MAX_ITEMS) refuse(`A call can name at most ${MAX_ITEMS} ids`);
  return messagesAmong(
    call,
    await readTriggers(call.services, call.projectId, [...new Set(ids.filter(isId))]),
  );
}

/** Page by page, those that wait for an attempt. */
export async function* pendingMessages(
  call: Call,
  tag: string | undefined,
): AsyncGenerator<DeliveryRecord[]> {
  for await (const { matches } of scanByDueTime(
    call.services,
    call.projectId,
    { tag },
    { pageSize: PAGE_SIZE },
  ))
    yield messagesAmong(call, matches);
}

/** Then also those that are making one, which would otherwise go on to a retry. */
export async function* unfinishedMessages(
  call: Call,
  tag: string | undefined,
): AsyncGenerator<DeliveryRecord[]> {
  const { services, projectId } = call;
  await services.clock.sleep(USUAL_INDEX_LAG_MS);
  yield* pendingMessages(call, tag);
  const running = await readTriggers(services, projectId, await readRunningIds(services, projectId));
  yield messagesAmong(call, running).filter(
    (message) => isCancellable(message) && (tag === undefined || message.definition.tags.includes(tag)),
  );
}
