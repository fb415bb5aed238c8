import { quote, refuseField } from "../rules/refusal.ts";
import type { HeaderList } from "../rules/trigger-input.ts";
import { withReplaced } from "../sending/outgoing-request.ts";
import { secretsInHeader } from "../sending/request-secrets.ts";
import type { CredentialKind, ReadyCredential } from "./kind.ts";

export function addingHeaders(added: HeaderList): ReadyCredential {
  return {
    applyTo: (request) => ({ ...request, headers: withReplaced(request.headers, added) }),
    secrets: added.flatMap(secretsInHeader),
  };
}

export const headers: CredentialKind<Record<string, string>, HeaderList> = {
  // A header that a trigger would silently lose is refused here: the credential is nothing but its headers.
  check(given, { apiKey, forwardable }) {
    const trimmed = Object.entries(given).map(([name, value]) => [name.trim(), value.trim()] as const);
    if (trimmed.length === 0) refuseField("headers", "must hold at least one header");
    const seen = new Set<string>();
    for (const [name, value] of trimmed) {
      const field = `headers.${quote(name).slice(1, -1)}`;
      if (value === "") refuseField(field, "must not be empty");
      if (value.includes(apiKey))
        refuseField(field, "holds the API key of this call, which no target is sent");
      if (seen.has(name.toLowerCase())) refuseField(field, "is given twice");
      seen.add(name.toLowerCase());
      if (forwardable({ [name]: value }).length === 0)
        refuseField(field, "is a header that Duecall sets itself");
    }
    return forwardable(Object.fromEntries(trimmed));
  },
  headerNames: (stored) => stored.map(([name]) => name.toLowerCase()),
  secretsSent: (stored) => addingHeaders(stored).secrets,
  prepare: async (stored) => addingHeaders(stored),
};
