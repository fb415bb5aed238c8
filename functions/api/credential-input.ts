import {
  type CredentialChanges,
  type NewCredential,
  NewCredentialSchema,
} from "../../shared/contract/secrets.ts";
import { kindOf } from "../../shared/credentials/all-kinds.ts";
import type { CheckContext } from "../../shared/credentials/kind.ts";
import { parseFields } from "../../shared/http/parse-fields.ts";
import type { CredentialRecord, CredentialValue } from "../../shared/model/secrets.ts";
import { CREDENTIAL_KINDS, type CredentialForm } from "../../shared/rules/credential-kinds.ts";
import { refuseField } from "../../shared/rules/refusal.ts";
import { parseUrlPrefix } from "../../shared/sending/url-prefix.ts";
import { headersOfItem } from "../schedule/forwarded-headers.ts";
import { checkOneTag } from "./trigger-filter.ts";

type Context = Omit<CheckContext, "forwardable">;

const withoutNulls = (entries: [string, unknown][]): object =>
  Object.fromEntries(entries.filter(([, value]) => typeof value === "string"));

function checkedValue(given: NewCredential, context: Context): CredentialValue {
  const { type, kind, content } = kindOf(given);
  const forwardable: CheckContext["forwardable"] = (headers) => headersOfItem(headers, context.apiKey, type);
  return { [type]: kind.check(withoutNulls(Object.entries(content)), { ...context, forwardable }) };
}

/** The credential that the body of `POST /credentials` describes. */
export function credentialInputOf(
  given: NewCredential,
  context: Context,
): { urlPrefix: string; tag?: string; value: CredentialValue } {
  return {
    urlPrefix: parseUrlPrefix(given.urlPrefix),
    tag: given.tag ? checkOneTag(given.tag) : undefined,
    value: checkedValue(given, context),
  };
}

/** The stored value with the changes of a `PATCH`, checked as a new one is. */
export function changedValueOf(
  { urlPrefix, value }: CredentialRecord,
  changes: CredentialChanges,
  context: Context,
): CredentialValue {
  const [stored, { type, content }] = [kindOf(value), kindOf(changes)];
  if (type !== stored.type) refuseField(type, `is not this credential's type, which is ${stored.type}`);
  const changed = Object.entries(content);
  const { fields }: CredentialForm = CREDENTIAL_KINDS[type];
  for (const [name] of changed) {
    const secret = fields?.[name]?.reveals;
    if (secret && !(secret in content))
      refuseField(`${type}.${name}`, `can only be changed together with ${secret}`);
  }
  const names = new Set(changed.map(([name]) => name.trim().toLowerCase()));
  const entries: [string, unknown][] = Array.isArray(stored.content)
    ? stored.content
    : Object.entries(stored.content);
  const kept = entries.filter(([name]) => !names.has(name.toLowerCase()));
  const whole = { urlPrefix, [type]: withoutNulls([...kept, ...changed]) };
  return checkedValue(parseFields(NewCredentialSchema, whole, "field"), context);
}
