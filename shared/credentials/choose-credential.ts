import type { CredentialRecord, SecretSet } from "../model/secrets.ts";
import { closestTo } from "../sending/url-prefix.ts";

/** One credential at most: by tag before the others, then the longest prefix, then the first of the sets. */
export function credentialFor(url: string, sets: SecretSet[]): CredentialRecord | undefined {
  const closestOf = (kind: SecretSet["owner"]["kind"]): CredentialRecord | undefined =>
    closestTo(
      url,
      sets.flatMap(({ owner, credentials }) => (owner.kind === kind ? credentials : [])),
    )[0];
  return closestOf("tag") ?? closestOf("origin");
}
