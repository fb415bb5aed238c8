import { byField, FIELD_LIST, type FieldValues } from "../../shared/rules/trigger-fields.ts";
import type { TargetRequest, TriggerInput } from "../../shared/rules/trigger-input.ts";
import { checkedFields, type GivenFields } from "../../shared/rules/trigger-settings.ts";
import { checkWeights } from "../../shared/rules/weights.ts";
import type { TargetGuard } from "../../shared/sending/target-guard.ts";
import { checkTargetUrl } from "../../shared/sending/target-url.ts";

type RequiredFields = Pick<FieldValues, "url" | "scheduledAt">;

/** What a call's headers, or an item, say of a trigger. */
export type GivenTrigger = GivenFields & RequiredFields;

export function inputOf(
  given: GivenTrigger,
  request: Omit<TargetRequest, "url">,
  nameOf: TriggerInput["nameOf"],
  guard: TargetGuard,
): TriggerInput {
  const checked = checkedFields(given, nameOf, (url, name) => checkTargetUrl(url, guard, name));
  const set: Partial<FieldValues> & RequiredFields = byField(
    FIELD_LIST,
    (_, name) => checked[name] ?? undefined,
  );
  const { url, tags = [], weights = {}, ...fields } = set;
  return {
    ...fields,
    request: { ...request, url },
    tags,
    weights: checkWeights(Object.entries(weights), tags, nameOf("weights")),
    nameOf,
  };
}
