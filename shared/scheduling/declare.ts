import { isDeepStrictEqual } from "node:util";
import type { DeclareReply } from "../contract/replies.ts";
import type { Caller } from "../projects/callers.ts";
import { quotaExceeded, quotaRemaining } from "../projects/quota.ts";
import type { TriggerInput } from "../rules/trigger-input.ts";
import { ApiError } from "../runtime/errors.ts";
import { digest } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { retryRaces } from "../store/races.ts";
import {
  readScope,
  readScopeListing,
  type ScopeRecord,
  saveScope,
  saveScopeListing,
} from "../store/scopes.ts";
import { API_TIMEOUT_SECONDS } from "../topology.ts";
import { answerCall, type Call } from "../triggers/idempotent-calls.ts";
import { wakeTriggers } from "../wake-ups/wake.ts";
import { checkAgainstPolicies } from "./check-against-policies.ts";
import { type Declaration, planDeclaration, replyFor } from "./declare-plan.ts";
import { needsNewTrigger } from "./find-owners.ts";
import { Budget } from "./quota-budget.ts";
import { claimKeys, dropKeys } from "./scope-keys.ts";
import { storeSubmissions } from "./store-submissions.ts";
import { fingerprintOf, type Submission, submissionsOf, withTimingOrRefusal } from "./submissions.ts";

export interface Declare {
  scope: string;
  inputs: TriggerInput[];
  dryRun: boolean;
}

function newTriggerCount({ plans }: Declaration): number {
  return plans.filter((plan) => plan.change !== "unchanged" && needsNewTrigger(plan)).length;
}

/**
 * The lease outlasts any invocation. A repeat of the call that holds it may take it over, and goes on with its seed.
 * Once another call has had the scope, the earlier try's work no longer stands, so a repeat starts afresh.
 */
function leaseScope(
  services: Services,
  projectId: string,
  scope: string,
  call: Call,
): Promise<Required<Pick<ScopeRecord, "lastCall">> & ScopeRecord> {
  return retryRaces(services, async () => {
    const record = await readScope(services, projectId, scope);
    const now = services.clock.now();
    const own = record.lastCall?.token === call.seed ? record.lastCall : undefined;
    if (!own && (record.leasedUntil ?? 0) > now) {
      throw new ApiError("Conflict", `Another /declare is running on the scope ${JSON.stringify(scope)}`);
    }
    const lastCall = own ?? { token: call.seed, seed: randomToken(services.random) };
    const leasedUntil = now + API_TIMEOUT_SECONDS * 1000;
    return { ...(await saveScope(services, { ...record, lastCall, leasedUntil })), lastCall };
  });
}

async function apply(
  services: Services,
  caller: Caller,
  given: Call,
  scope: string,
  submissionsFor: (call: Call) => Submission[],
): Promise<DeclareReply> {
  const scheduling = { services, projectId: caller.projectId, budget: new Budget(services, caller) };
  const leased = await leaseScope(services, caller.projectId, scope, given);
  const call = { ...given, seed: leased.lastCall.seed };
  const submissions = submissionsFor(call);
  let record: ScopeRecord = leased;
  try {
    return await scheduling.budget.around(call, async () => {
      const before = await readScopeListing(services, record);
      const declaration = await retryRaces(services, async () => {
        const planned = await planDeclaration(services, record, before, submissions);
        await scheduling.budget.take(newTriggerCount(planned), call);
        return planned;
      });

      // The scope lists a key before it takes it, so that the next call can drop what a failed one left.
      const during = new Map([
        ...declaration.plans.map(({ customKey }) => [customKey, null] as const),
        ...before,
      ]);
      if (!isDeepStrictEqual(before, during)) record = await saveScopeListing(services, record, during);
      const plans = await claimKeys(services, record, declaration.plans);
      const changed = plans.filter(({ change }) => change !== "unchanged");
      await storeSubmissions(scheduling, changed);
      const perhapsNeverWoken = plans.flatMap(({ change, customKey, submission, owner }) =>
        change === "unchanged" && before.get(customKey) !== submission.declaredAs ? (owner ?? []) : [],
      );
      await wakeTriggers(services, perhapsNeverWoken);
      await dropKeys(services, declaration.dropped);
      const after = new Map(
        plans.map(({ customKey, submission }) => [customKey, submission.declaredAs ?? null]),
      );
      if (!isDeepStrictEqual(during, after)) record = await saveScopeListing(services, record, after);
      return replyFor(declaration);
    });
  } finally {
    await releaseScope(services, record, given);
  }
}

/** After a failed write the record at hand may be out of date. If this fails too, the lease runs out by itself. */
async function releaseScope(services: Services, known: ScopeRecord, call: Call): Promise<void> {
  await retryRaces(services, async (isRepeat) => {
    const record = isRepeat ? await readScope(services, known.projectId, known.scope) : known;
    if (record.lastCall?.token === call.seed)
      await saveScope(services, { ...record, leasedUntil: undefined });
  }).catch(() => undefined);
}

async function preview(
  services: Services,
  caller: Caller,
  scope: string,
  submissions: Submission[],
): Promise<DeclareReply> {
  const declaration = await retryRaces(services, async () => {
    const record = await readScope(services, caller.projectId, scope);
    return planDeclaration(services, record, await readScopeListing(services, record), submissions);
  });
  const count = newTriggerCount(declaration);
  if (count > ((await quotaRemaining(services, caller)) ?? count)) throw quotaExceeded(count);
  return replyFor(declaration);
}

/** Makes the scope's pending triggers equal the list. */
export function declareScope(
  services: Services,
  caller: Caller,
  { scope, inputs, dryRun }: Declare,
  idempotencyKey?: string,
): Promise<DeclareReply> {
  const fingerprints = inputs.map(fingerprintOf);
  return answerCall(services, {
    projectId: caller.projectId,
    idempotencyKey: dryRun ? undefined : idempotencyKey,
    fingerprint: () => digest("declare", scope, ...fingerprints),
    // A passed expiry, or a cron in a form that is no longer taken, must not stop every later deploy.
    check: (now) => inputs.map((input) => withTimingOrRefusal(input, now)),
    work: async (call, timed) => {
      const submissionsFor = (seeded: Call): Submission[] =>
        submissionsOf(seeded, timed).map((submission, at) => ({
          ...submission,
          declaredAs: fingerprints[at],
        }));
      if (!call.isRepeat) await checkAgainstPolicies(services, caller.projectId, timed);
      if (dryRun) return preview(services, caller, scope, submissionsFor(call));
      // Bad input is refused before even the lease is written.
      if (!call.isRepeat && timed.some(({ refusal }) => refusal))
        await preview(services, caller, scope, submissionsFor(call));
      return apply(services, caller, call, scope, submissionsFor);
    },
  });
}
