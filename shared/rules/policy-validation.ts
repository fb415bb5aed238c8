import * as v from "valibot";
import {
  byPolicyField,
  POLICY_DEFAULTS,
  POLICY_FIELD_LIST,
  type PolicyFieldName,
  type PolicySettings,
  type PolicyValues,
} from "./policy-fields.ts";
import { checkPolicyTag } from "./policy-values.ts";
import { refuse, refuseField } from "./refusal.ts";

type FieldSchemas = { [Name in PolicyFieldName]: v.GenericSchema<PolicyValues[Name]> };

export const POLICY_SCHEMAS = byPolicyField<FieldSchemas>(({ schema, description }) =>
  v.pipe(schema, v.description(description)),
);

const ReadOnly = v.optional(
  v.pipe(v.unknown(), v.description("Read-only: may be sent back, and is ignored.")),
);

const Tag = v.pipe(v.string(), v.description("A tag, or a pattern that ends in `*`."));

/** The body's format alone. Its values are checked later, after the API key and the policy's id. */
export const PolicyBodySchema = v.strictObject({
  tag: v.optional(Tag),
  ...v.partial(v.object(POLICY_SCHEMAS)).entries,
  id: ReadOnly,
  projectId: ReadOnly,
  version: ReadOnly,
  createdAt: ReadOnly,
  updatedAt: ReadOnly,
});
export type PolicyBody = v.InferOutput<typeof PolicyBodySchema>;

/** A missing tag is refused with the values, after the API key. */
export const NewPolicySchema = v.pipe(
  v.strictObject(PolicyBodySchema.entries),
  v.metadata({ required: ["tag"] }),
);

/** For POST: what the body leaves out takes its default, and the result must have some effect. */
export function validateNewPolicy(body: PolicyBody): PolicySettings {
  const policy = applyPolicyChange({ tag: "", ...POLICY_DEFAULTS }, body);
  if (!POLICY_FIELD_LIST.some(([name, field]) => field.isEnough?.(policy[name]))) {
    refuse("At least one of throughput, concurrency, timeout, or retry strategy must be specified");
  }
  return policy;
}

/** For PUT: what the body leaves out keeps its value, and the rules apply to the result. */
export function applyPolicyChange(current: PolicySettings, body: PolicyBody): PolicySettings {
  const policy: PolicySettings = {
    tag: (body.tag ?? current.tag).trim(),
    ...byPolicyField((_, name) => (body[name] === undefined ? current[name] : body[name])),
  };
  if (Object.keys(policy.throughput ?? {}).length === 0) policy.throughput = null;

  checkPolicyTag(policy.tag, "tag");
  for (const [name, field] of POLICY_FIELD_LIST) {
    if (name === "retryInitialDelaySeconds") checkRetriesHaveDelay(policy);
    const value = policy[name];
    if (value !== null) field.check?.(value, name);
  }
  return policy;
}

function checkRetriesHaveDelay(policy: PolicySettings): void {
  const { retryStrategy, retryInitialDelaySeconds: seconds } = policy;
  if (retryStrategy === "list") {
    if (!policy.retryDelaysSeconds)
      refuseField("retryDelaysSeconds", "is required when retryStrategy is 'list'");
  } else if (retryStrategy !== "none" && (seconds === null || seconds < 0)) {
    refuseField(
      "retryInitialDelaySeconds",
      "is required (≥0) when retryStrategy is 'fixed' or 'exponential'",
    );
  }
}
