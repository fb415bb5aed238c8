import type { ALERT_ENDPOINTS } from "../../shared/contract/alerts.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { deleteAlerts, putAlerts } from "../../shared/projects/alerts.ts";
import { alertsView, getAlerts, testAlerts } from "../../shared/reports/alert-deliveries.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { createTargetGuard } from "../../shared/sending/target-guard.ts";
import { checkTargetUrl } from "../../shared/sending/target-url.ts";

export function alertOperations(services: Services): Operations<typeof ALERT_ENDPOINTS> {
  return {
    getAlerts: async ({ caller }) => ({ alerts: await getAlerts(services, caller.projectId) }),
    async putAlerts({ caller, body }) {
      const url = checkTargetUrl(
        body.url,
        createTargetGuard(services.settings("allowedTargetRanges")),
        "url",
      );
      const alerts = await putAlerts(services, caller.projectId, { url, format: body.format ?? undefined });
      return { alerts: await alertsView(services, caller.projectId, alerts) };
    },
    testAlerts: ({ caller }) => testAlerts(services, caller.projectId),
    async deleteAlerts({ caller }) {
      await deleteAlerts(services, caller.projectId);
      return { ok: true };
    },
  };
}
