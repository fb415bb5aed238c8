import { callbackIdOf, secondCallbackIdOf } from "../model/callback.ts";
import { followUpsOf, without } from "../model/follow-ups.ts";
import type { Definition, DeliveryRecord, TriggerRecord } from "../model/trigger.ts";
import type { AttemptSettings } from "../rules/attempt-settings.ts";
import { DAY_MS, SECOND_MS } from "../rules/durations.ts";
import type { Services } from "../runtime/services.ts";
import { saveWithBody } from "../store/bodies.ts";
import { unlessRaceLost } from "../store/races.ts";
import type { TriggerName } from "../store/triggers.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { fewBodiesAtOnce, keptResponseView } from "./kept-responses.ts";
import { qstashCallbacksOf, withQStashCallbacks } from "./qstash-callbacks.ts";
import { executionView, triggerView } from "./views.ts";

export const CALLBACK_SETTINGS: AttemptSettings = {
  timeoutSeconds: 30,
  retry: {
    strategy: "exponential",
    initialDelaySeconds: 5,
    maxDelaySeconds: 3600,
    jitter: false,
    on: "non_2xx",
  },
};

/** A hidden trigger that posts the message. Repeating this with the same name makes no second one. */
export async function createCallback(
  services: Services,
  name: TriggerName,
  url: string,
  message: object,
  /** With this it has its own request and retries, and no expiry. */
  own?: Partial<Definition> & { delaySeconds?: number },
): Promise<void> {
  const now = services.clock.now();
  const { delaySeconds = 0, ...ownDefinition } = own ?? {};
  const at = now + delaySeconds * SECOND_MS;
  const bytes = Buffer.from(JSON.stringify(message));
  const callback: DeliveryRecord = {
    ...name,
    kind: "callback",
    status: "registered",
    createdAt: now,
    updatedAt: now,
    revision: 1,
    turn: 1,
    scheduledAt: at,
    expiresAt: own ? undefined : now + DAY_MS,
    next: { at, triggeredBy: "schedule" },
    definition: {
      method: "POST",
      url,
      headers: [["Content-Type", "application/json"]],
      body: "",
      bodySize: bytes.length,
      tags: [],
      ...ownDefinition,
    },
  };
  await unlessRaceLost(saveWithBody(services, callback, bytes));
  await wakeTriggers(services, [callback]);
}

/**
 * Turns the callback that a trigger owes into a trigger of its own. It tells of the trigger as it is, so this comes
 * before a replay too. Returns the trigger without that follow-up, for the caller to save.
 */
export async function createOwedCallback<T extends TriggerRecord>(
  services: Services,
  trigger: T,
): Promise<T> {
  if (trigger.kind === "recurring") return trigger;
  const owed = followUpsOf(trigger, "callback");
  const url = trigger.definition.callbackUrl;
  for (const { turn } of owed) {
    const name = { projectId: trigger.projectId, id: callbackIdOf(trigger.id, turn) };
    const qstash = withQStashCallbacks(trigger);
    if (qstash) {
      await fewBodiesAtOnce(services, async () => {
        for (const [at, callback] of (await qstashCallbacksOf(services, trigger, qstash)).entries()) {
          const { url: to, message, settings, ...request } = callback;
          const id = at === 0 ? name.id : secondCallbackIdOf(name.id);
          await createCallback(services, { ...name, id }, to, message, {
            ...request,
            ...settings,
            qstash: {},
          });
        }
      });
      continue;
    }
    const execution = trigger.execution ? executionView(trigger, trigger.execution) : null;
    const message = { trigger: triggerView(trigger), execution };
    if (url && !trigger.definition.keepResponse) await createCallback(services, name, url, message);
    else if (url) {
      await fewBodiesAtOnce(services, async () => {
        const kept = trigger.execution?.response;
        const response = kept ? await keptResponseView(services, kept) : null;
        await createCallback(services, name, url, { ...message, response });
      });
    }
  }
  return { ...trigger, ...without(trigger, owed) };
}
