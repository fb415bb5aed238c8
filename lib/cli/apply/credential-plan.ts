import { credentialInputOf } from "../../../functions/api/credential-input.ts";
import { NewCredentialSchema } from "../../../shared/contract/secrets.ts";
import { parseFields } from "../../../shared/http/parse-fields.ts";
import { refuse } from "../../../shared/rules/refusal.ts";
import { isJsonObject } from "../../../shared/runtime/json.ts";
import { maskUrl } from "../../../shared/sending/target-url.ts";
import type { Duecall, NewCredential } from "../../client/index.ts";
import { ANY_TARGET, NO_API_KEY } from "../files/item.ts";

export interface DesiredCredential {
  /** The same for two that would replace each other. */
  "urlPrefix with tag": string;
  credential: NewCredential;
}

/** The API never returns a value, so one that exists is sent again. Each is named as a plan may show it. */
export interface CredentialPlan {
  created: string[];
  resent: string[];
}

/** What a deployment allows is left for its API to check. */
const ANY_DEPLOYMENT = { apiKey: NO_API_KEY, guard: ANY_TARGET, settings: () => "*" };

function nameOf({ urlPrefix, tag }: Pick<NewCredential, "urlPrefix" | "tag">): string {
  return tag ? `${urlPrefix} for ${tag}` : urlPrefix;
}

/** A credential from a file, refused by the API's own checks before anything is sent. */
export function checkedCredential(fields: unknown): DesiredCredential {
  if (!isJsonObject(fields))
    refuse("a credential must be an object with urlPrefix, and the field of its type, such as headers");
  const given = parseFields(NewCredentialSchema, fields, "field");
  const credential = { ...given, urlPrefix: credentialInputOf(given, ANY_DEPLOYMENT).urlPrefix };
  return { "urlPrefix with tag": nameOf(credential), credential };
}

export async function planCredentials(
  duecall: Duecall,
  desired: DesiredCredential[],
): Promise<CredentialPlan> {
  const live = new Set<string>();
  for await (const credential of duecall.credentials.list()) live.add(nameOf(credential));
  const plan: CredentialPlan = { created: [], resent: [] };
  for (const { credential } of desired) {
    const shown = nameOf({ ...credential, urlPrefix: maskUrl(credential.urlPrefix) });
    plan[live.has(shown) ? "resent" : "created"].push(shown);
  }
  return plan;
}
