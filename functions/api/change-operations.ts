import type * as v from "valibot";
import type { AuditAction } from "../../shared/contract/audit.ts";
import type { CHANGE_ENDPOINTS } from "../../shared/contract/change-endpoints.ts";
import type { Trigger } from "../../shared/contract/replies.ts";
import { type ByFilterRequestSchema, TriggerFiltersSchema } from "../../shared/contract/requests.ts";
import type { Call } from "../../shared/http/checked-call.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { getTrigger } from "../../shared/reports/triggers.ts";
import { resolvePauseEnd } from "../../shared/rules/periods.ts";
import { refuse } from "../../shared/rules/refusal.ts";
import { digest } from "../../shared/runtime/ids.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { backfill } from "../../shared/scheduling/backfill.ts";
import { patchByFilter, patchTrigger, shiftByFilter } from "../../shared/scheduling/patch.ts";
import { createTargetGuard } from "../../shared/sending/target-guard.ts";
import { cancelByFilter, cancelTrigger } from "../../shared/triggers/cancel.ts";
import type { FilterCall } from "../../shared/triggers/change-by-filter.ts";
import { dismissByFilter, dismissTrigger } from "../../shared/triggers/dismiss.ts";
import { eraseByFilter, eraseTrigger } from "../../shared/triggers/erase.ts";
import { requireTrigger } from "../../shared/triggers/find.ts";
import { pauseRecurring, resumeRecurring } from "../../shared/triggers/pause-recurring.ts";
import { replayByFilter, replayTrigger } from "../../shared/triggers/replay.ts";
import { runNow } from "../../shared/triggers/run-now.ts";
import { parseShift, patchOf, patchOfSet } from "./patch-input.ts";
import { auditByFilter, auditOnTrigger } from "./trigger-audit.ts";
import { confinementOf, triggerFilterOf } from "./trigger-filter.ts";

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
    filterAt: (now) => ({ ...triggerFilterOf(filters, now), ...confinementOf(caller) }),
    dryRun,
    asOf: asOf === undefined ? undefined : Date.parse(asOf),
    cursor: cursor ?? undefined,
    idempotency: key === undefined ? undefined : { key, fingerprint },
  };
}

export function changeOperations(services: Services): Operations<typeof CHANGE_ENDPOINTS> {
  const guard = createTargetGuard(services.settings("allowedTargetRanges"));
  const onOne =
    (action: AuditAction, change: typeof replayTrigger) =>
    (call: Call<typeof CHANGE_ENDPOINTS.replayTrigger>): Promise<{ trigger: Trigger }> =>
      auditOnTrigger(services, call, action, () => change(services, call.caller.projectId, call.pathValue));
  const byFilter =
    (action: `triggers.${"replay" | "dismiss" | "cancel" | "erase"}`, change: typeof replayByFilter) =>
    (call: CallByFilter): ReturnType<typeof change> => {
      const filterCall = filterCallOf(action.replace("triggers.", ""), call);
      return auditByFilter(call, action, () => change(services, filterCall));
    };
  return {
    async patchTrigger(call) {
      const { caller, pathValue: id, body } = call;
      if (Object.keys(body).length === 0)
        return { trigger: await getTrigger(services, caller.projectId, id) };
      const patch = patchOf(body, call, guard);
      const change = (): Promise<Trigger> => patchTrigger(services, caller.projectId, id, patch);
      return auditOnTrigger(services, call, "trigger.update", change, body);
    },
    replayTrigger: onOne("trigger.replay", replayTrigger),
    dismissTrigger: onOne("trigger.dismiss", dismissTrigger),
    cancelTrigger: onOne("trigger.cancel", cancelTrigger),
    resumeTrigger: onOne("trigger.resume", resumeRecurring),
    runTrigger: (call) =>
      auditOnTrigger(services, call, "trigger.run", () =>
        runNow(services, call.caller, call.pathValue, call.headers["ttr-idempotency-key"]),
      ),
    async backfillTrigger({ caller, audit, headers, pathValue: id, body }) {
      const to = { since: body.since, until: body.until };
      if (!body.dryRun) await audit.intend({ action: "trigger.backfill", subject: id, to });
      const reply = await backfill(services, caller, id, body, headers["ttr-idempotency-key"]);
      if (!body.dryRun) audit.amend({ to: { ...to, ...reply } });
      return reply;
    },
    pauseTrigger(call) {
      const { caller, pathValue: id, body } = call;
      const endsAt = body.until ? resolvePauseEnd(body.until, services.clock.now()) : undefined;
      return auditOnTrigger(services, call, "trigger.pause", () =>
        pauseRecurring(services, caller.projectId, id, endsAt),
      );
    },
    async eraseTrigger({ caller, audit, pathValue: id }) {
      await requireTrigger(services, caller.projectId, id);
      await audit.intend({ action: "trigger.erase", subject: id });
      await eraseTrigger(services, caller.projectId, id);
      return { ok: true };
    },

    replayByFilter: byFilter("triggers.replay", replayByFilter),
    dismissByFilter: byFilter("triggers.dismiss", dismissByFilter),
    cancelByFilter: byFilter("triggers.cancel", cancelByFilter),
    eraseByFilter: byFilter("triggers.erase", eraseByFilter),
    updateByFilter(call) {
      const { set, shift, ...rest } = call.body;
      const filterCall = filterCallOf("update", call, rest);
      if (Boolean(set) === Boolean(shift)) refuse("Send exactly one of set and shift");
      const patch = set && patchOfSet(set, call, guard, rest.dryRun);
      return auditByFilter(call, "triggers.update", () =>
        patch
          ? patchByFilter(services, filterCall, patch)
          : shiftByFilter(services, filterCall, parseShift(shift ?? "")),
      );
    },
  };
}
