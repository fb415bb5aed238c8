import type { CredentialValue } from "../model/secrets.ts";
import { CREDENTIAL_TYPES, type CredentialType } from "../rules/credential-kinds.ts";
import { refuse } from "../rules/refusal.ts";
import { aws } from "./aws.ts";
import { headers } from "./headers.ts";
import type { CredentialKind } from "./kind.ts";
import { oauth2 } from "./oauth2.ts";

const KINDS: Record<CredentialType, CredentialKind> = { headers, oauth2, aws };

/** For a stored value or the body of a call, both of which name their type by its field. */
export function kindOf(value: { [Type in keyof CredentialValue]?: object | null }): {
  type: CredentialType;
  kind: CredentialKind;
  content: object;
} {
  const [type, other] = CREDENTIAL_TYPES.filter((name) => value[name]);
  const content = type && value[type];
  if (!type || !content || other)
    refuse(`Send exactly one of ${CREDENTIAL_TYPES.slice(0, -1).join(", ")} and ${CREDENTIAL_TYPES.at(-1)}`);
  return { type, kind: KINDS[type], content };
}
