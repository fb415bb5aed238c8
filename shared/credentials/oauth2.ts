import { refuseField } from "../rules/refusal.ts";
import { checkTargetUrl, parseTarget } from "../sending/target-url.ts";
import { addingHeaders } from "./headers.ts";
import type { CredentialKind } from "./kind.ts";
import { type OAuthClient, requestToken } from "./request-token.ts";

export const oauth2: CredentialKind<OAuthClient> = {
  check(given, { guard }) {
    const tokenUrl = checkTargetUrl(given.tokenUrl, guard, "oauth2.tokenUrl");
    if (parseTarget(tokenUrl)?.credentials)
      refuseField("oauth2.tokenUrl", "must not hold credentials; send them as clientId and clientSecret");
    return { ...given, tokenUrl, scope: given.scope?.replace(/\s+/g, " ") };
  },
  headerNames: () => ["authorization"],
  async prepare(client, { services, sender, sharedToken }) {
    const outcome = await sharedToken((state) =>
      requestToken(sender, services.clock, client, state.wantsSecretInBody),
    );
    if ("errorMessage" in outcome) return outcome;
    const { token } = outcome;
    return { ...addingHeaders([["Authorization", `Bearer ${token.value}`]]), token, isRenewedOn401: true };
  },
};
