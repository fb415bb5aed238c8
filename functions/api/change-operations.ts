import type * as v from "valibot";
import type { CHANGE_ENDPOINTS } from "../../shared/contract/change-endpoints.ts";
import { type ByFilterRequestSchema, TriggerFiltersSchema } from "../../shared/contract/requests.ts";
import type { Call } from "../../shared/http/checked-call.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { getTrigger } from "../../shared/reports/triggers.ts";
import { resolvePauseEnd } from "../../shared/rules/periods.ts";
import { refuse } from "../../shared/rules/refusal.ts";
import { digest } from "../../shared/runtime/ids.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { patchByFilter, patchTrigger, shiftByFilter } from "../../shared/scheduling/patch.ts";
import { createTargetGuard } from "../../shared/sending/target-guard.ts";
import { cancelTrigger } from "../../shared/triggers/cancel.ts";
import {
  cancelByFilter,
  eraseByFilter,
  type FilterCall,
  replayByFilter,
} from "../../shared/triggers/change-by-filter.ts";
import { eraseTrigger } from "../../shared/triggers/erase.ts";
import { pauseRecurring, resumeRecurring } from "../../shared/triggers/pause-recurring.ts";
import { replayTrigger } from "../../shared/triggers/replay.ts";
import { runNow } from "../../shared/triggers/run-now.ts";
import { parseShift, patchOf, patchOfSet } from "./patch-input.ts";
import { triggerFilterOf } from "./trigger-filter.ts";

type CallByFilter = Call<typeof CHANGE_ENDPOINTS.cancelByFilter>;

function filterCallOf(
  name: string,
  { caller, headers, body }: CallByFilter,
  { dryRun, asOf, cursor, ...filters }: v.InferOutput<typeof ByFilterRequestSchema> = body,
): FilterCall {
  if (Object.keys(filters).length === 0) {
    refuse(`Send at least one filter: ${Object.keys(TriggerFiltersSchema.entries).join(", ")}`);
  }
  const key = headers["ttr-idempotency-key"];
  // The schema has put the fields in its own order.
  const fingerprint = digest(name, JSON.stringify({ ...body, cursor: undefined }));
  return {
    projectId: caller.projectId,
    filterAt: (now) => triggerFilterOf(filters, now),
    dryRun,
    asOf: asOf === undefined ? undefined : Date.parse(asOf),
    cursor: cursor ?? undefined,
    idempotency: key === undefined ? undefined : { key, fingerprint },
  };
}

export function changeOperations(services: Services): Operations<typeof CHANGE_ENDPOINTS> {
  const guard = createTargetGuard(services.settings("allowedTargetRanges"));
  return {
    async patchTrigger(call) {
      const { caller, pathValue: id, body } = call;
      if (Object.keys(body).length === 0)
        return { trigger: await getTrigger(services, caller.projectId, id) };
      return { trigger: await patchTrigger(services, caller.projectId, id, patchOf(body, call, guard)) };
    },
    replayTrigger: async ({ caller, pathValue: id }) => ({
      trigger: await replayTrigger(services, caller.projectId, id),
    }),
    cancelTrigger: async ({ caller, pathValue: id }) => ({
      trigger: await cancelTrigger(services, caller.projectId, id),
    }),
    runTrigger: async ({ caller, headers, pathValue: id }) => ({
      trigger: await runNow(services, caller, id, headers["ttr-idempotency-key"]),
    }),
    async pauseTrigger({ caller, pathValue: id, body: { until } }) {
      const endsAt = until ? resolvePauseEnd(until, services.clock.now()) : undefined;
      return { trigger: await pauseRecurring(services, caller.projectId, id, endsAt) };
    },
    resumeTrigger: async ({ caller, pathValue: id }) => ({
      trigger: await resumeRecurring(services, caller.projectId, id),
    }),
    async eraseTrigger({ caller, pathValue: id }) {
      await eraseTrigger(services, caller.projectId, id);
      return { ok: true };
    },

    replayByFilter: (call) => replayByFilter(services, filterCallOf("replay", call)),
    cancelByFilter: (call) => cancelByFilter(services, filterCallOf("cancel", call)),
    eraseByFilter: (call) => eraseByFilter(services, filterCallOf("erase", call)),
    updateByFilter(call) {
      const { set, shift, ...rest } = call.body;
      const filterCall = filterCallOf("update", call, rest);
      if (set && !shift)
        return patchByFilter(services, filterCall, patchOfSet(set, call, guard, rest.dryRun));
      if (shift && !set) return shiftByFilter(services, filterCall, parseShift(shift));
      refuse("Send exactly one of set and shift");
    },
  };
}
