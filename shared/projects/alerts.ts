import type { AlertTarget } from "../model/alert.ts";
import type { Services } from "../runtime/services.ts";
import { readAlertState, saveAlertState } from "../store/alerts.ts";
import { changeConfigHead } from "../store/configs.ts";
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
  const alerts = { url, format, updatedAt: now };
  const head = await changeConfigHead(services, projectId, ({ alerts: stored }) =>
    stored?.url === url && stored.format === format ? undefined : { alerts },
  );
  return head.alerts ?? alerts;
}

/** The sweeper clears away the rest. */
export async function deleteAlerts(services: Services, projectId: string): Promise<void> {
  await changeConfigHead(services, projectId, ({ alerts }) => alerts && { alerts: undefined });
}
