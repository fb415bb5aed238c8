import { isMissed } from "../../../shared/rules/missed-times.ts";
import { resolveStoredTiming } from "../../../shared/rules/timing.ts";
import { mapConcurrently } from "../../../shared/runtime/concurrency.ts";
import type { DeclareReply, Duecall, TagPolicy } from "../../client/index.ts";
import { type ApiFlags, connect } from "../connection.ts";
import { badInput, Failure, toFailure } from "../failure.ts";
import { timingInputOf } from "../files/item.ts";
import { withLine } from "../files/problems.ts";
import { counted, warn } from "../output/terminal.ts";
import { applyAlerts, planAlerts } from "./alerts-plan.ts";
import { planCredentials } from "./credential-plan.ts";
import { type DesiredState, readDesiredState } from "./desired-state.ts";
import { planPolicies } from "./policy-plan.ts";
import { type Plan, printPlan, printPlanAsJson } from "./print-plan.ts";
import { triggerChanges } from "./trigger-changes.ts";

export interface ApplyFlags extends ApiFlags {
  dryRun?: boolean;
  prunePolicies?: boolean;
  allowEmpty?: boolean;
}

async function declare(
  duecall: Duecall,
  { triggers }: DesiredState,
  dryRun: boolean,
): Promise<DeclareReply | undefined> {
  if (!triggers) return undefined;
  try {
    return await duecall.declare({ scope: triggers.scope, items: triggers.items, dryRun, allowEmpty: true });
  } catch (error) {
    throw withLine(error, triggers.lines);
  }
}

/** Of a project with more than a page of them, only those that the plan needs. */
async function livePolicies(
  duecall: Duecall,
  { policies = [] }: DesiredState,
  flags: ApplyFlags,
): Promise<TagPolicy[]> {
  const listing = duecall.policies.list();
  let { items: live, nextCursor } = await listing.page();
  while (nextCursor && flags.prunePolicies) {
    const page = await listing.page(nextCursor);
    [live, nextCursor] = [[...live, ...page.items], page.nextCursor];
  }
  if (!nextCursor) return live;
  const found = await mapConcurrently(policies, 8, ({ tag }) => duecall.policies.find(tag));
  return found.filter((policy) => policy !== undefined);
}

/** Changes nothing, and meets every refusal that applying would. */
async function makePlan(duecall: Duecall, desired: DesiredState, flags: ApplyFlags): Promise<Plan> {
  if (flags.prunePolicies && !desired.policies)
    throw badInput("--prune-policies needs a policies list in the file.");
  const live = await livePolicies(duecall, desired, flags);
  const triggers = await declare(duecall, desired, true);
  if (desired.triggers?.items.length === 0 && triggers?.cancelled.length && !flags.allowEmpty) {
    throw badInput(
      `triggers is empty, which would cancel the scope's ${counted(triggers.cancelled.length, "trigger")}. To do that, pass --allow-empty.`,
    );
  }
  const { project, key } = await duecall.project();
  // Requests, credentials and alerts are for admin keys. Another key's dry run goes without them.
  const seesSecrets = key.role === "admin" || !flags.dryRun;
  if (!seesSecrets)
    warn("Without an admin key, credentials, alerts, URLs, headers and bodies are not itemised.");
  return {
    project: { id: project.id, name: project.name },
    triggerChanges: await triggerChanges(
      duecall,
      desired.triggers?.items ?? [],
      triggers?.updated ?? [],
      key.role === "admin",
    ),
    policies: desired.policies && planPolicies(live, desired.policies, flags.prunePolicies ?? false),
    credentials:
      desired.credentials && seesSecrets ? await planCredentials(duecall, desired.credentials) : undefined,
    alerts:
      desired.alerts === undefined || !seesSecrets ? undefined : await planAlerts(duecall, desired.alerts),
    triggers,
  };
}

/** A limit or credential is in place before its triggers are, and a limit goes only after they have. */
async function carryOut(duecall: Duecall, desired: DesiredState, plan: Plan): Promise<Plan> {
  const { policies } = plan;
  try {
    if (desired.alerts !== undefined) await applyAlerts(duecall, desired.alerts);
    for (const policy of policies?.created ?? []) await duecall.policies.put(policy, { ifNoneMatch: "*" });
    for (const { current, desired: policy } of policies?.updated ?? [])
      await duecall.policies.put(policy, { ifMatch: current.version });
    for (const { credential } of desired.credentials ?? []) await duecall.credentials.put(credential);
    const triggers = await declare(duecall, desired, false);
    for (const policy of policies?.deleted ?? [])
      await duecall.policies.delete(policy.id, { ifMatch: policy.version });
    return { ...plan, triggers };
  } catch (error) {
    const { kind, message } = toFailure(error);
    throw new Failure(kind, message, [
      "The file may be partly applied. Applying it again finishes the work.",
    ]);
  }
}

function warnOfPastTimes({ triggers }: DesiredState, { triggers: changes }: Plan, now: number): void {
  const written = new Set([...(changes?.created ?? []), ...(changes?.updated ?? [])]);
  for (const item of triggers?.items ?? []) {
    const { customKey, runMissed } = item;
    if (!written.has(customKey)) continue;
    const { timing } = resolveStoredTiming(timingInputOf(item), now, String);
    if (timing.kind === "one-shot" && isMissed(timing, runMissed, now)) {
      warn(
        `${customKey} is in the past, so it is stored as skipped and not sent. runMissed: true would send it.`,
      );
    }
  }
}

export async function runApply(path: string, flags: ApplyFlags): Promise<void> {
  const desired = await readDesiredState(path);
  const duecall = connect(flags);
  const dryRun = flags.dryRun ?? false;
  const plan = await makePlan(duecall, desired, flags);
  warnOfPastTimes(desired, plan, Date.now());
  const result = dryRun ? plan : await carryOut(duecall, desired, plan);
  if (flags.json) printPlanAsJson(result, dryRun);
  else printPlan(result, desired, dryRun);
}
