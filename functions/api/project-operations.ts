import type { PROJECT_ENDPOINTS } from "../../shared/contract/project-endpoints.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { createKey, listKeys, revokeKey } from "../../shared/projects/keys.ts";
import { deletePolicy, listPolicies, putPolicy, updatePolicy } from "../../shared/projects/policies.ts";
import { describeProject } from "../../shared/projects/projects.ts";
import { getTagStatus, listWaitingTags } from "../../shared/reports/tags.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { checkOneTag } from "./trigger-filter.ts";

export function projectOperations(services: Services): Operations<typeof PROJECT_ENDPOINTS> {
  return {
    getProject: ({ caller }) => describeProject(services, caller),

    listPolicies: async ({ caller }) => ({ tagPolicies: await listPolicies(services, caller.projectId) }),
    putPolicy: async ({ caller, body, headers }) => ({
      tagPolicy: await putPolicy(services, caller.projectId, body, headers),
    }),
    updatePolicy: async ({ caller, pathValue: id, body, headers }) => ({
      tagPolicy: await updatePolicy(services, caller.projectId, id, body, headers),
    }),
    async deletePolicy({ caller, pathValue: id, headers }) {
      await deletePolicy(services, caller.projectId, id, headers);
      return { ok: true };
    },

    listWaitingTags: ({ caller, query }) => listWaitingTags(services, caller.projectId, query),
    getTagStatus: ({ caller, pathValue: tag }) => getTagStatus(services, caller.projectId, checkOneTag(tag)),

    listKeys: async ({ caller }) => ({ keys: await listKeys(services, caller.projectId), nextCursor: null }),
    createKey({ caller, apiKey: callerApiKey, headers: { "ttr-idempotency-key": idempotencyKey }, body }) {
      return createKey(
        services,
        caller.projectId,
        body,
        idempotencyKey === undefined ? undefined : { callerApiKey, idempotencyKey },
      );
    },
    async revokeKey({ caller, pathValue: id }) {
      await revokeKey(services, caller.projectId, id);
      return { ok: true };
    },
  };
}
