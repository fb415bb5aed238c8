import { WITHHELD } from "../../shared/audit/call-audit.ts";
import type { SECRET_ENDPOINTS } from "../../shared/contract/secrets.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import {
  deleteCredential,
  listCredentials,
  putCredential,
  updateCredential,
} from "../../shared/projects/credentials.ts";
import type { SecretsPage } from "../../shared/projects/secret-sets.ts";
import {
  createSigningSecret,
  deleteSigningSecret,
  listSigningSecrets,
} from "../../shared/projects/signing-secrets.ts";
import { refuse } from "../../shared/rules/refusal.ts";
import { isId } from "../../shared/runtime/ids.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { parseSigningSecret } from "../../shared/sending/signing.ts";
import { createTargetGuard } from "../../shared/sending/target-guard.ts";
import { maskUrl } from "../../shared/sending/target-url.ts";
import { parseUrlPrefix } from "../../shared/sending/url-prefix.ts";
import { changedValueOf, credentialInputOf } from "./credential-input.ts";
import { pageThatFits } from "./reply-size.ts";
import { checkOneTag, checkTagFilter } from "./trigger-filter.ts";

function pageOf<Reply extends object>(
  { tag, ...page }: SecretsPage,
  read: (page: SecretsPage) => Promise<Reply>,
): Promise<Reply> {
  return pageThatFits(page, (fitting) => read({ ...fitting, tag: tag && checkTagFilter(tag) }));
}

function scopeOf(urlPrefix?: string | null, tag?: string | null): { urlPrefix: string } | { tag: string } {
  if (urlPrefix && !tag) return { urlPrefix: parseUrlPrefix(urlPrefix) };
  if (tag && !urlPrefix) return { tag: checkOneTag(tag) };
  refuse("Send exactly one of urlPrefix and tag");
}

/** People put a secret where its id belongs. */
const idOrNull = (text: string): string | null => (isId(text) ? text : null);

export function secretOperations(services: Services): Operations<typeof SECRET_ENDPOINTS> {
  const contextFor = (apiKey: string): Parameters<typeof credentialInputOf>[1] => ({
    apiKey,
    settings: services.settings,
    guard: createTargetGuard(services.settings("allowedTargetRanges")),
  });
  return {
    listCredentials: ({ caller, query }) =>
      pageOf(query, (page) => listCredentials(services, caller.projectId, page)),
    async putCredential({ caller, apiKey, audit, body }) {
      const input = credentialInputOf(body, contextFor(apiKey));
      const to = { urlPrefix: maskUrl(input.urlPrefix), tag: input.tag, value: WITHHELD };
      await audit.intend({ action: "credential.set", subject: null, to });
      const credential = await putCredential(services, caller.projectId, input);
      audit.amend({ subject: credential.id, to: { ...to, ...credential } });
      return { credential };
    },
    async updateCredential({ caller, apiKey, audit, pathValue: id, body }) {
      await audit.intend({ action: "credential.update", subject: idOrNull(id), to: { value: WITHHELD } });
      const credential = await updateCredential(services, caller.projectId, id, (stored) =>
        changedValueOf(stored, body, contextFor(apiKey)),
      );
      return { credential };
    },
    async deleteCredential({ caller, audit, pathValue: id }) {
      await audit.intend({ action: "credential.delete", subject: idOrNull(id) });
      await deleteCredential(services, caller.projectId, id);
      return { ok: true };
    },

    listSigningSecrets: ({ caller, query }) =>
      pageOf(query, (page) => listSigningSecrets(services, caller.projectId, page)),
    async createSigningSecret({ caller, audit, body: { urlPrefix, tag, secret } }) {
      const given = secret ? parseSigningSecret(secret) : undefined;
      const scope = scopeOf(urlPrefix, tag);
      const to = "tag" in scope ? scope : { urlPrefix: maskUrl(scope.urlPrefix) };
      await audit.intend({ action: "signing-secret.create", subject: null, to });
      const created = await createSigningSecret(services, caller.projectId, scope, given);
      audit.amend({ subject: created.signingSecret.id });
      return created;
    },
    async deleteSigningSecret({ caller, audit, pathValue: id }) {
      await audit.intend({ action: "signing-secret.delete", subject: idOrNull(id) });
      await deleteSigningSecret(services, caller.projectId, id);
      return { ok: true };
    },
  };
}
