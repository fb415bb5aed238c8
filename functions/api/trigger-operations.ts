import type { TRIGGER_ENDPOINTS } from "../../shared/contract/trigger-endpoints.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { policiesWithHours } from "../../shared/projects/policies-for-calls.ts";
import { listExecutions } from "../../shared/reports/executions.ts";
import { getOverview } from "../../shared/reports/overview.ts";
import { getResponse } from "../../shared/reports/responses.ts";
import { getStoredRequest, getTrigger, listTriggers } from "../../shared/reports/triggers.ts";
import { previewRuns } from "../../shared/rules/preview.ts";
import { parseTags } from "../../shared/rules/tags.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { bodyThatFits, pageThatFits } from "./reply-size.ts";
import { checkSortableByDue, confinementOf, executionFilterOf, triggerFilterOf } from "./trigger-filter.ts";

type TriggerOperations = Operations<typeof TRIGGER_ENDPOINTS>;

export function triggerOperations(services: Services): TriggerOperations {
  return {
    listTriggers({ caller, query: { limit, cursor, sort, ...filters } }) {
      const filter = { ...triggerFilterOf(filters, services.clock.now()), ...confinementOf(caller) };
      const isByDueTime = sort === "due";
      if (isByDueTime) checkSortableByDue(filter);
      return pageThatFits({ limit, cursor }, (page) =>
        listTriggers(services, caller.projectId, filter, { ...page, isByDueTime }),
      );
    },
    getTrigger: async ({ caller, pathValue: id }) => ({
      trigger: await getTrigger(services, caller.projectId, id),
    }),
    getStoredRequest: async ({ caller, pathValue: id }) => ({
      request: bodyThatFits(await getStoredRequest(services, caller.projectId, id)),
    }),

    listExecutions({ caller, query: { limit, cursor, ...filters } }) {
      const filter = { ...executionFilterOf(filters, services.clock.now()), ...confinementOf(caller) };
      return pageThatFits({ limit, cursor }, (page) =>
        listExecutions(services, caller.projectId, filter, page),
      );
    },
    getResponse: async ({ caller, pathValue: id }) => ({
      response: bodyThatFits(await getResponse(services, caller.projectId, id)),
    }),
    getOverview: ({ caller, query }) => getOverview(services, caller.projectId, query),
    async preview({ caller, query }) {
      const tags = parseTags(query.tags?.split(",") ?? [], "tags");
      const policies = await policiesWithHours(services, caller.projectId, tags);
      const times = previewRuns({ ...query, tags }, services.clock.now(), policies);
      return { times: times.map((time) => new Date(time).toISOString()) };
    },
  };
}
