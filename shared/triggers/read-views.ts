import type { Trigger } from "../contract/replies.ts";
import { callbackIdOf } from "../model/callback.ts";
import type { TriggerRecord } from "../model/trigger.ts";
import type { Services } from "../runtime/services.ts";
import { readTriggers } from "../store/triggers.ts";
import { triggerView } from "./views.ts";

function latestCallbackIdOf(trigger: TriggerRecord): string | undefined {
  const turn = trigger.kind === "recurring" ? undefined : trigger.callbackTurn;
  return turn === undefined ? undefined : callbackIdOf(trigger.id, turn);
}

/** For triggers of one project. A callback's state is read from the callback, so that sending it writes nothing else. */
export async function readViews(services: Services, triggers: TriggerRecord[]): Promise<Trigger[]> {
  const ids = triggers.flatMap((trigger) => latestCallbackIdOf(trigger) ?? []);
  const callbacks = await readTriggers(services, triggers[0]?.projectId ?? "", ids);
  const byId = new Map(callbacks.map((callback) => [callback?.id, callback]));
  return triggers.map((trigger) => triggerView(trigger, byId.get(latestCallbackIdOf(trigger))));
}

export async function readView(services: Services, trigger: TriggerRecord): Promise<Trigger> {
  const [view = triggerView(trigger)] = await readViews(services, [trigger]);
  return view;
}
