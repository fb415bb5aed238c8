import type { DeclareReply } from "../contract/replies.ts";
import { isEditable, shownStatusOf, type TriggerRecord } from "../model/trigger.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { type CustomKeyRecord, ownerOf, readCustomKeys } from "../store/custom-keys.ts";
import type { ScopeListing } from "../store/scopes.ts";
import { readTriggers } from "../store/triggers.ts";
import { findOwners, type Plan } from "./find-owners.ts";
import type { Submission } from "./submissions.ts";

export interface DeclaredPlan extends Plan {
  customKey: string;
  change: "created" | "updated" | "unchanged";
}

/** A key that the scope held and the list no longer has. */
export interface Dropped {
  key: CustomKeyRecord;
  owner?: TriggerRecord;
}

export interface Declaration {
  plans: DeclaredPlan[];
  dropped: Dropped[];
}

export function belongsToOtherScope({ input }: Submission, scope: string): ApiError {
  const field = input.nameOf("customKey");
  return new ApiError("Conflict", `${field} belongs to the scope ${JSON.stringify(scope)}`, { field });
}

function changeFor(plan: Plan, lastDeclaredAs: string | null | undefined): DeclaredPlan["change"] {
  const { submission, key, owner, isUnchanged } = plan;
  const wasDeclared = [owner?.declaredAs, lastDeclaredAs].includes(submission.declaredAs);
  if (submission.refusal && !wasDeclared) throw submission.refusal;
  if (submission.refusal) return "unchanged";
  if (owner?.createdBy === submission.token) return "created";
  if (owner?.definedBy === submission.token) return "updated";
  if (isUnchanged) return "unchanged";
  if (owner && isEditable(owner)) return owner.declaredAs === submission.declaredAs ? "unchanged" : "updated";
  const wasCancelled = owner ? shownStatusOf(owner) === "cancelled" : key?.wasCancelled;
  const { timing, input } = submission;
  if (wasCancelled || (timing.kind === "recurring" && !timing.hasEnd && !input.maxRuns)) return "created";
  // A trigger that has reached its end never fires again, even once retention has removed it.
  return wasDeclared ? "unchanged" : "created";
}

/** Compares the list with the live triggers. Reads only. */
export async function planDeclaration(
  services: Services,
  { projectId, scope }: { projectId: string; scope: string },
  listing: ScopeListing,
  submissions: Submission[],
): Promise<Declaration> {
  const plans = (await findOwners(services, projectId, submissions, false)).map((plan): DeclaredPlan => {
    const keyScope = plan.key?.scope ?? scope;
    if (keyScope !== scope) throw belongsToOtherScope(plan.submission, keyScope);
    const customKey = plan.submission.input.customKey ?? "";
    return { ...plan, customKey, change: changeFor(plan, listing.get(customKey)) };
  });

  const listed = new Set(plans.map(({ customKey }) => customKey));
  const unlisted = [...listing.keys()].filter((customKey) => !listed.has(customKey));
  const keys = (await readCustomKeys(services, projectId, unlisted)).flatMap((key) =>
    key?.scope === scope ? [key] : [],
  );
  const triggerIds = keys.map(({ triggerId }) => triggerId);
  const triggers = await readTriggers(services, projectId, triggerIds);
  return { plans, dropped: keys.map((key, at) => ({ key, owner: ownerOf(key, triggers[at]) })) };
}

export function replyFor({ plans, dropped }: Declaration): DeclareReply {
  const keysThatAre = (change: DeclaredPlan["change"]): string[] =>
    plans.filter((plan) => plan.change === change).map(({ customKey }) => customKey);
  return {
    created: keysThatAre("created"),
    updated: keysThatAre("updated"),
    unchanged: keysThatAre("unchanged"),
    cancelled: dropped.filter(({ owner }) => owner && isEditable(owner)).map(({ key }) => key.customKey),
  };
}
