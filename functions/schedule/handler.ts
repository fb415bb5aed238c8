import { SCHEDULE_ENDPOINTS } from "../../shared/contract/schedule-endpoints.ts";
import { createHttpHandler, type HttpHandler } from "../../shared/http/http-handler.ts";
import { refuse } from "../../shared/rules/refusal.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { declareScope } from "../../shared/scheduling/declare.ts";
import { scheduleTriggers } from "../../shared/scheduling/schedule.ts";
import { createTargetGuard } from "../../shared/sending/target-guard.ts";
import { cancelPending } from "../../shared/triggers/cancel.ts";
import { inputOfCall } from "./call-input.ts";
import { withCallerTrace } from "./caller-trace.ts";
import { inputsOfItems } from "./item-inputs.ts";

export function createHandler(services: Services): HttpHandler {
  const guard = createTargetGuard(services.settings("allowedTargetRanges"));

  return createHttpHandler(services, SCHEDULE_ENDPOINTS, {
    async schedule(call) {
      const inputs = withCallerTrace([inputOfCall(call, guard)], call.request.headers);
      const [reply] = await scheduleTriggers(
        services,
        call.caller,
        inputs,
        call.headers["ttr-idempotency-key"],
      );
      if (!reply) throw new Error("Scheduling one trigger gave no reply");
      return reply;
    },

    async cancel({
      caller,
      headers: { "ttr-trigger-id": triggerId, "ttr-custom-key": customKey },
    }): Promise<undefined> {
      if (triggerId && !customKey) await cancelPending(services, caller.projectId, { triggerId });
      else if (customKey && !triggerId) await cancelPending(services, caller.projectId, { customKey });
      else refuse("Send exactly one of ttr-trigger-id and ttr-custom-key");
    },

    async bulk({ caller, request, apiKey, headers, body }) {
      const inputs = withCallerTrace(inputsOfItems(body.items, apiKey, guard), request.headers, body.items);
      return { results: await scheduleTriggers(services, caller, inputs, headers["ttr-idempotency-key"]) };
    },

    async declare({ caller, audit, request, apiKey, headers, body: { scope, items, dryRun, allowEmpty } }) {
      if (items.length === 0 && !allowEmpty) {
        refuse(
          'items is empty, which would cancel the whole scope. To do that, add "allowEmpty": true',
          "items",
        );
      }
      const inputs = withCallerTrace(inputsOfItems(items, apiKey, guard), request.headers, items);
      if (!dryRun) await audit.intend({ action: "triggers.declare", subject: scope });
      const reply = await declareScope(
        services,
        caller,
        { scope, inputs, dryRun },
        headers["ttr-idempotency-key"],
      );
      const changed = (["created", "updated", "cancelled"] as const).filter((kind) => reply[kind].length > 0);
      if (changed.length === 0) audit.withdraw();
      else audit.amend({ to: Object.fromEntries(changed.map((kind) => [kind, reply[kind].length])) });
      return reply;
    },
  });
}
