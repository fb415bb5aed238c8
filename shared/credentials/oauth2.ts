import type { AccessToken } from "../model/access-token.ts";
import { refuseField } from "../rules/refusal.ts";
import { checkTargetUrl, parseTarget } from "../sending/target-url.ts";
import { addingHeaders } from "./headers.ts";
import type { CredentialKind, ReadyCredential } from "./kind.ts";
import { type OAuthClient, requestToken } from "./request-token.ts";

const bearing = ({ value }: AccessToken): ReadyCredential =>
  addingHeaders([["Authorization", `Bearer ${value}`]]);

export const oauth2: CredentialKind<OAuthClient> = {
  check(given, { guard }) {
    const tokenUrl = checkTargetUrl(given.tokenUrl, guard, "oauth2.tokenUrl");
    if (parseTarget(tokenUrl)?.credentials)
      refuseField("oauth2.tokenUrl", "must not hold credentials; send them as clientId and clientSecret");
    return { ...given, tokenUrl, scope: given.scope?.replace(/\s+/g, " ") };
  },
  headerNames: () => ["authorization"],
  secretsSent: (_, token) => (token ? bearing(token).secrets : []),
  async prepare(client, { services, sender, sharedToken }) {
    const outcome = await sharedToken((state) =>
      requestToken(sender, services.clock, client, state.wantsSecretInBody),
    );
    if ("errorMessage" in outcome) return outcome;
    const { token } = outcome;
    return { ...bearing(token), token, isRenewedOn401: true };
  },
};
