import type { SECRET_ENDPOINTS } from "../../shared/contract/secret-endpoints.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { deleteCredential, listCredentials, putCredential } from "../../shared/projects/credentials.ts";
import type { SecretsPage } from "../../shared/projects/secret-sets.ts";
import {
  createSigningSecret,
  deleteSigningSecret,
  listSigningSecrets,
} from "../../shared/projects/signing-secrets.ts";
import { refuse } from "../../shared/rules/refusal.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { parseSigningSecret } from "../../shared/sending/signing.ts";
import { createTargetGuard } from "../../shared/sending/target-guard.ts";
import { parseUrlPrefix } from "../../shared/sending/url-prefix.ts";
import { credentialInputOf } from "./credential-input.ts";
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

export function secretOperations(services: Services): Operations<typeof SECRET_ENDPOINTS> {
  return {
    listCredentials: ({ caller, query }) =>
      pageOf(query, (page) => listCredentials(services, caller.projectId, page)),
    async putCredential({ caller, apiKey, body }) {
      const input = credentialInputOf(
        body,
        apiKey,
        createTargetGuard(services.settings("allowedTargetRanges")),
      );
      return { credential: await putCredential(services, caller.projectId, input) };
    },
    async deleteCredential({ caller, pathValue: id }) {
      await deleteCredential(services, caller.projectId, id);
      return { ok: true };
    },

    listSigningSecrets: ({ caller, query }) =>
      pageOf(query, (page) => listSigningSecrets(services, caller.projectId, page)),
    createSigningSecret({ caller, body: { urlPrefix, tag, secret } }) {
      const given = secret ? parseSigningSecret(secret) : undefined;
      return createSigningSecret(services, caller.projectId, scopeOf(urlPrefix, tag), given);
    },
    async deleteSigningSecret({ caller, pathValue: id }) {
      await deleteSigningSecret(services, caller.projectId, id);
      return { ok: true };
    },
  };
}
