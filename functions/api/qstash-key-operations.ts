import { WITHHELD } from "../../shared/audit/call-audit.ts";
import type { QSTASH_KEY_ENDPOINTS } from "../../shared/contract/qstash-keys.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { ensureQStashKeys, putQStashKeys } from "../../shared/projects/qstash-keys.ts";
import type { Services } from "../../shared/runtime/services.ts";

export function qstashKeyOperations(services: Services): Operations<typeof QSTASH_KEY_ENDPOINTS> {
  return {
    getQStashKeys: ({ caller }) => ensureQStashKeys(services, caller.projectId),
    async putQStashKeys({ caller, audit, body }) {
      await audit.intend({
        action: "qstash-keys.set",
        subject: null,
        to: { current: WITHHELD, next: WITHHELD },
      });
      return putQStashKeys(services, caller.projectId, body);
    },
  };
}
