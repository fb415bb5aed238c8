import type { AlertDelivery, AlertSettings } from "../contract/alerts.ts";
import { type AlertTarget, NO_BAD_NEWS } from "../model/alert.ts";
import { isCancellable, type TriggerRecord } from "../model/trigger.ts";
import { isoTime } from "../rules/durations.ts";
import { TEST_WAIT_SECONDS } from "../rules/timings/calls.ts";
import { ApiError } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { maskUrl } from "../sending/target-url.ts";
import { readAlertState, saveAlertState, withSent } from "../store/alerts.ts";
import { readConfigHead } from "../store/configs.ts";
import { readProject } from "../store/projects.ts";
import { retryRaces } from "../store/races.ts";
import { readTrigger, readTriggers } from "../store/triggers.ts";
import { createCallback } from "../triggers/callbacks.ts";
import { cancelRecord } from "../triggers/cancel.ts";
import { ALERT_FORMATS, formatNameOf } from "./alert-formats/all-formats.ts";
import { testLines } from "./alert-lines.ts";

const POLL_MS = 200;

function deliveryOf(callback: TriggerRecord | undefined): AlertDelivery | undefined {
  const execution = callback?.kind === "callback" ? callback.execution : undefined;
  if (execution?.endedAt === undefined) return undefined;
  const { startedAt, response, errorMessage = null } = execution;
  return { at: isoTime(startedAt), responseStatus: response?.status ?? null, errorMessage };
}

export async function getAlerts(services: Services, projectId: string): Promise<AlertSettings | null> {
  const { alerts } = await readConfigHead(services, projectId);
  return alerts ? alertsView(services, projectId, alerts) : null;
}

export async function alertsView(
  services: Services,
  projectId: string,
  alerts: AlertTarget,
): Promise<AlertSettings> {
  const ids = (await readAlertState(services, projectId))?.sentIds ?? [];
  const sent = (await readTriggers(services, projectId, ids)).filter(
    (one) => one?.definition.url === alerts.url,
  );
  return {
    url: maskUrl(alerts.url),
    format: formatNameOf(alerts),
    updatedAt: isoTime(alerts.updatedAt),
    lastDelivery: sent.map(deliveryOf).find(Boolean) ?? null,
  };
}

/** An executor sends it, so that it meets the network, credentials and signatures that a real alert does. */
export async function testAlerts(services: Services, projectId: string): Promise<Omit<AlertDelivery, "at">> {
  const { clock } = services;
  const { alerts } = await readConfigHead(services, projectId);
  if (!alerts) throw new ApiError("NotFound", "The project has no alerts; set their URL first");
  const now = clock.now();
  const name = { projectId, id: `${newId(now, services.random)}.0` };
  const lines = testLines((await readProject(services, projectId))?.name ?? projectId);
  const facts = { since: isoTime(now), until: isoTime(now), ...NO_BAD_NEWS };
  await retryRaces(services, async () => {
    const state = (await readAlertState(services, projectId)) ?? { projectId, setAt: now };
    await saveAlertState(services, withSent(state, name.id));
  });
  await createCallback(services, name, alerts.url, ALERT_FORMATS[formatNameOf(alerts)].bodyOf(lines, facts));

  let delivery: AlertDelivery | undefined;
  while (!delivery && clock.now() < now + TEST_WAIT_SECONDS * 1000) {
    await clock.sleep(POLL_MS);
    delivery = deliveryOf(await readTrigger(services, name));
  }
  await retryRaces(services, async () => {
    const callback = await readTrigger(services, name);
    if (callback && isCancellable(callback)) await cancelRecord(services, callback);
  });
  if (!delivery) return { responseStatus: null, errorMessage: `No answer within ${TEST_WAIT_SECONDS}s` };
  return { responseStatus: delivery.responseStatus, errorMessage: delivery.errorMessage };
}
