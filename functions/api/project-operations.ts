import type { PROJECT_ENDPOINTS } from "../../shared/contract/project-endpoints.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { describeProject } from "../../shared/projects/callers.ts";
import { createKey, listKeys, revokeKey } from "../../shared/projects/keys.ts";
import { deletePolicy, listPolicies, putPolicy, updatePolicy } from "../../shared/projects/policies.ts";
import { getTagStatus, listWaitingTags } from "../../shared/reports/tags.ts";
import { ApiError } from "../../shared/runtime/errors.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { checkOneTag, checkTagFilter } from "./trigger-filter.ts";

export function projectOperations(services: Services): Operations<typeof PROJECT_ENDPOINTS> {
  return {
    getProject: ({ caller }) => describeProject(services, caller),

    listPolicies: ({ caller, query: { tag, cursor } }) =>
      listPolicies(services, caller.projectId, { tag: tag && checkTagFilter(tag), cursor }),
    putPolicy: async ({ caller, body, headers, audit }) => ({
      tagPolicy: await putPolicy(services, caller.projectId, body, { headers, audit }),
    }),
    updatePolicy: async ({ caller, pathValue: id, body, headers, audit }) => ({
      tagPolicy: await updatePolicy(services, caller.projectId, id, body, { headers, audit }),
    }),
    async deletePolicy({ caller, pathValue: id, headers, audit }) {
      await deletePolicy(services, caller.projectId, id, { headers, audit });
      return { ok: true };
    },

    listWaitingTags: ({ caller, query }) => listWaitingTags(services, caller.projectId, query),
    getTagStatus: ({ caller, pathValue: tag }) => getTagStatus(services, caller.projectId, checkOneTag(tag)),

    listKeys: async ({ caller }) => ({ keys: await listKeys(services, caller.projectId), nextCursor: null }),
    async createKey({
      caller,
      audit,
      apiKey: callerApiKey,
      headers: { "ttr-idempotency-key": idempotencyKey },
      body,
    }) {
      await audit.intend({ action: "key.create", subject: null, to: body });
      const created = await createKey(
        services,
        caller.projectId,
        body,
        idempotencyKey === undefined ? undefined : { callerApiKey, idempotencyKey },
      );
      audit.amend({ subject: created.key.id });
      return created;
    },
    async revokeKey({ caller, audit, pathValue: id }) {
      const key = (await listKeys(services, caller.projectId)).find((each) => each.id === id);
      if (!key) throw new ApiError("NotFound", "Key not found");
      await audit.intend({ action: "key.revoke", subject: id, from: { name: key.name, role: key.role } });
      await revokeKey(services, caller.projectId, id);
      return { ok: true };
    },
  };
}
