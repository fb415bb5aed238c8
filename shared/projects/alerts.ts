import type { AlertTarget } from "../model/alert.ts";
import type { Services } from "../runtime/services.ts";
import { readAlertState, saveAlertState } from "../store/alerts.ts";
import { readConfigHead, saveConfigHead } from "../store/configs.ts";
import { retryRaces } from "../store/races.ts";

/** The sweeper learns of the project first, so that no news is noted for which nobody looks. */
export async function putAlerts(
  services: Services,
  projectId: string,
  { url, format }: Omit<AlertTarget, "updatedAt">,
): Promise<AlertTarget> {
  const now = services.clock.now();
  await retryRaces(services, async () =>
    saveAlertState(services, { ...(await readAlertState(services, projectId)), projectId, setAt: now }),
  );
  return retryRaces(services, async () => {
    const head = await readConfigHead(services, projectId);
    if (head.alerts?.url === url && head.alerts.format === format) return head.alerts;
    const alerts = { url, format, updatedAt: now };
    await saveConfigHead(services, { ...head, alerts });
    return alerts;
  });
}

/** The sweeper clears away the rest. */
export function deleteAlerts(services: Services, projectId: string): Promise<void> {
  return retryRaces(services, async () => {
    const head = await readConfigHead(services, projectId);
    if (head.alerts) await saveConfigHead(services, { ...head, alerts: undefined });
  });
}
