import * as v from "valibot";
import type { PolicySettings } from "../../../shared/contract/replies.ts";
import { MAX_ITEMS } from "../../../shared/contract/size-limits.ts";
import { parseFields } from "../../../shared/http/parse-fields.ts";
import { secondsIn } from "../../../shared/rules/field-kinds.ts";
import { RETRY_DELAYS } from "../../../shared/rules/policy-fields.ts";
import { PolicyBodySchema, validateNewPolicy } from "../../../shared/rules/policy-validation.ts";
import { refuse } from "../../../shared/rules/refusal.ts";
import { Name } from "../../../shared/rules/text-schemas.ts";
import { isJsonObject } from "../../../shared/runtime/json.ts";
import type { DeclaredItem, NewAlerts } from "../../client/index.ts";
import { checkedItem, hasLengthAsText } from "../files/item.ts";
import { Problems } from "../files/problems.ts";
import { checkedAlerts } from "./alerts-plan.ts";
import { checkedCredential, type DesiredCredential } from "./credential-plan.ts";
import { readDocument } from "./read-document.ts";

const FileSchema = v.strictObject({
  scope: v.optional(Name),
  policies: v.optional(v.array(v.unknown(), "must be a list; write [] for none")),
  credentials: v.optional(v.array(v.unknown(), "must be a list")),
  alerts: v.optional(v.unknown()),
  triggers: v.optional(
    v.pipe(
      v.array(v.unknown(), "must be a list; write [] for none"),
      v.maxLength(MAX_ITEMS, `must hold at most ${MAX_ITEMS}; split the file into scopes`),
    ),
  ),
});

/** A section that the file leaves out is undefined, and is left alone. */
export interface DesiredState {
  policies: PolicySettings[] | undefined;
  credentials: DesiredCredential[] | undefined;
  alerts: NewAlerts | null | undefined;
  triggers: { scope: string; items: DeclaredItem[]; lines: number[] } | undefined;
}

function checkedSections(value: unknown): v.InferOutput<typeof FileSchema> {
  const sections = parseFields(FileSchema, isJsonObject(value) ? value : {}, "field");
  if (!sections.policies && !sections.credentials && !sections.triggers && sections.alerts === undefined) {
    refuse("the file must have policies, credentials, alerts or triggers");
  }
  if (sections.triggers && !sections.scope) {
    refuse("scope is required with triggers: it names the set of triggers that this file owns");
  }
  return sections;
}

function checkedPolicy(fields: unknown): PolicySettings {
  if (!isJsonObject(fields)) refuse("a policy must be an object with a tag");
  const read = Object.entries(fields).map(([name, value]) => {
    if (!name.endsWith("Seconds") || !hasLengthAsText(value)) return [name, value];
    return [name, (name === "retryDelaysSeconds" ? RETRY_DELAYS.fromText : secondsIn)(String(value), name)];
  });
  return validateNewPolicy(parseFields(PolicyBodySchema, Object.fromEntries(read), "field"));
}

function checkedDeclaredItem(fields: unknown): DeclaredItem {
  const { customKey, ...item } = checkedItem(fields, { mayBeStored: true });
  if (customKey === undefined) refuse("customKey is required: it is how a later apply finds the trigger");
  return { ...item, customKey };
}

/** Throws with the line of each problem. */
export async function readDesiredState(path: string): Promise<DesiredState> {
  const problems = new Problems(path);
  const { value, lineOf } = await readDocument(path, problems);
  const { scope, policies, credentials, alerts, triggers } =
    problems.attempt(lineOf(), () => checkedSections(value)) ?? {};

  function checkEach<Id extends string, Entry extends Record<Id, string>>(
    section: string,
    entries: unknown[],
    id: Id,
    check: (fields: unknown) => Entry,
  ): Entry[] {
    const lineById = new Map<string, number>();
    return entries.flatMap((fields, index) => {
      const line = lineOf(section, index);
      const entry = problems.attempt(line, () => check(fields));
      if (!entry) return [];
      if (lineById.has(entry[id]))
        problems.add(line, `${id} is the same as that of line ${lineById.get(entry[id])}`);
      lineById.set(entry[id], line);
      return [entry];
    });
  }

  const state: DesiredState = {
    policies: policies && checkEach("policies", policies, "tag", checkedPolicy),
    credentials:
      credentials && checkEach("credentials", credentials, "urlPrefix with tag", checkedCredential),
    alerts:
      alerts === undefined ? undefined : problems.attempt(lineOf("alerts"), () => checkedAlerts(alerts)),
    triggers: triggers && {
      scope: scope ?? "",
      items: checkEach("triggers", triggers, "customKey", checkedDeclaredItem),
      lines: triggers.map((_, index) => lineOf("triggers", index)),
    },
  };
  problems.throwIfAny();
  return state;
}
