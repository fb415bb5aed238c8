import type { ALERT_ENDPOINTS, AlertSettings } from "../../shared/contract/alerts.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { deleteAlerts, putAlerts } from "../../shared/projects/alerts.ts";
import { alertsView, getAlerts, testAlerts } from "../../shared/reports/alert-deliveries.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { createTargetGuard } from "../../shared/sending/target-guard.ts";
import { checkTargetUrl, maskUrl } from "../../shared/sending/target-url.ts";

const settingsOf = (alerts: AlertSettings | null): object | null =>
  alerts && { url: alerts.url, format: alerts.format };

export function alertOperations(services: Services): Operations<typeof ALERT_ENDPOINTS> {
  return {
    getAlerts: async ({ caller }) => ({ alerts: await getAlerts(services, caller.projectId) }),
    async putAlerts({ caller, audit, body }) {
      const url = checkTargetUrl(
        body.url,
        createTargetGuard(services.settings("allowedTargetRanges")),
        "url",
      );
      const from = settingsOf(await getAlerts(services, caller.projectId));
      await audit.intend({ action: "alerts.set", subject: null, from, to: { ...from, url: maskUrl(url) } });
      const stored = await putAlerts(services, caller.projectId, { url, format: body.format ?? undefined });
      const alerts = await alertsView(services, caller.projectId, stored);
      audit.amend({ to: settingsOf(alerts) });
      return { alerts };
    },
    async testAlerts({ caller, audit }) {
      await audit.intend({ action: "alerts.test", subject: null });
      return testAlerts(services, caller.projectId);
    },
    async deleteAlerts({ caller, audit }) {
      const from = settingsOf(await getAlerts(services, caller.projectId));
      if (!from) return { ok: true };
      await audit.intend({ action: "alerts.delete", subject: null, from });
      await deleteAlerts(services, caller.projectId);
      return { ok: true };
    },
  };
}
