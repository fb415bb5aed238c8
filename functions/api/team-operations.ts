import type { AUDIT_ENDPOINTS } from "../../shared/contract/audit.ts";
import type { PORTAL_ENDPOINTS } from "../../shared/contract/portal.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { apiUrlOf } from "../../shared/http/incoming-request.ts";
import { createPortalKey } from "../../shared/projects/callers.ts";
import { listAuditEntries } from "../../shared/reports/audit.ts";
import { isoTime, SECOND_MS } from "../../shared/rules/durations.ts";
import { resolvePeriod } from "../../shared/rules/periods.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { checkOneTag } from "./trigger-filter.ts";

export function teamOperations(
  services: Services,
): Operations<typeof AUDIT_ENDPOINTS & typeof PORTAL_ENDPOINTS> {
  return {
    listAuditEntries({ caller, query: { limit, cursor, since, until, ...exact } }) {
      const filter = { ...exact, ...resolvePeriod({ since, until }, services.clock.now()) };
      return listAuditEntries(services, caller.projectId, filter, { limit, cursor });
    },

    async createPortalKey({ caller, request, audit, body: { tag, mayReplay, expiresInSeconds } }) {
      const endsAt = Math.floor(services.clock.now()) + expiresInSeconds * SECOND_MS;
      const expiresAt = isoTime(endsAt);
      await audit.intend({
        action: "portal-key.create",
        subject: checkOneTag(tag),
        to: { mayReplay, expiresAt },
      });
      const apiKey = await createPortalKey(services, caller, { tag, mayReplay, expiresAt: endsAt });
      // A browser sends no fragment to a server, so the key stays out of logs and referrers.
      return { apiKey, url: `${apiUrlOf(request)}/dashboard/portal#key=${apiKey}`, expiresAt };
    },

    getPortal: async ({ caller: { portal } }) => ({
      portal: portal ? { ...portal, expiresAt: isoTime(portal.expiresAt) } : null,
    }),
  };
}
