import type { FLOW_ENDPOINTS } from "../../shared/contract/flow-endpoints.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { releaseHold } from "../../shared/limits/request-look.ts";
import { deletePause, putPause } from "../../shared/projects/pauses.ts";
import { describePause, listPauses } from "../../shared/reports/pauses.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { checkOneTag } from "./trigger-filter.ts";

export function flowOperations(services: Services): Operations<typeof FLOW_ENDPOINTS> {
  return {
    listPauses: async ({ caller }) => ({ pauses: await listPauses(services, caller.projectId) }),
    async putPause({ caller: { projectId }, body, headers, audit }) {
      return {
        pause: await describePause(
          services,
          projectId,
          await putPause(services, projectId, body, { headers, audit }),
        ),
      };
    },
    async deletePause({ caller, pathValue: id, headers, audit }) {
      await deletePause(services, caller.projectId, id, { headers, audit });
      return { ok: true };
    },
    async releaseHold({ caller, pathValue: tag, audit }) {
      await audit.intend({ action: "hold.release", subject: checkOneTag(tag) });
      await releaseHold(services, caller.projectId, tag);
      return { ok: true };
    },
  };
}
