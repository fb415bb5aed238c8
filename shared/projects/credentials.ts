import type { Credential } from "../contract/secrets.ts";
import { kindOf } from "../credentials/all-kinds.ts";
import type { CredentialRecord, CredentialValue, SecretOwner } from "../model/secrets.ts";
import { optionalTime } from "../rules/durations.ts";
import { ApiError } from "../runtime/errors.ts";
import { isId, newId } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { maskUrl, requireTarget } from "../sending/target-url.ts";
import { deleteTokenState } from "../store/access-tokens.ts";
import { readSecretRow } from "../store/secret-sets.ts";
import { listSecrets, putSecret, removeSecret, type SecretsPage } from "./secret-sets.ts";

const notFound = (): ApiError => new ApiError("NotFound", "Credential not found");

/** Holds no value. */
function credentialView(credential: CredentialRecord, owner: SecretOwner): Credential {
  const { type, kind, content } = kindOf(credential.value);
  return {
    id: credential.id,
    urlPrefix: maskUrl(credential.urlPrefix),
    tag: owner.kind === "tag" ? owner.name : null,
    type,
    headerNames: kind.headerNames(content),
    updatedAt: optionalTime(credential.updatedAt),
  };
}

/** One that a crash leaves behind is never used again, and expires. */
async function dropToken(services: Services, projectId: string, gone?: CredentialRecord): Promise<void> {
  if (gone) await deleteTokenState(services, { projectId, revision: gone.revision });
}

/** `choose` returns a credential of the owner's, or a new one, with the value that it is to have. */
async function setValue(
  services: Services,
  projectId: string,
  owner: SecretOwner,
  choose: (current: CredentialRecord[]) => Pick<CredentialRecord, "id" | "urlPrefix" | "value">,
): Promise<Credential> {
  const { entry, replaced } = await putSecret(services, projectId, "credentials", owner, (current) => {
    const wanted = choose(current);
    const earlier = current.find(({ id }) => id === wanted.id);
    // The same value again keeps its token.
    if (earlier && JSON.stringify(earlier.value) === JSON.stringify(wanted.value)) return earlier;
    return { ...wanted, revision: randomToken(services.random), updatedAt: services.clock.now() };
  });
  await dropToken(services, projectId, replaced);
  return credentialView(entry, owner);
}

/** Replaces the credential of the same prefix and tag, under its id. */
export function putCredential(
  services: Services,
  projectId: string,
  { urlPrefix, tag, value }: { urlPrefix: string; tag?: string; value: CredentialValue },
): Promise<Credential> {
  const owner: SecretOwner =
    tag === undefined
      ? { kind: "origin", name: requireTarget(urlPrefix, "urlPrefix").origin }
      : { kind: "tag", name: tag };
  const id = newId(services.clock.now(), services.random);
  return setValue(services, projectId, owner, (current) => ({
    id: current.find((credential) => credential.urlPrefix === urlPrefix)?.id ?? id,
    urlPrefix,
    value,
  }));
}

export async function updateCredential(
  services: Services,
  projectId: string,
  id: string,
  change: (stored: CredentialRecord) => CredentialValue,
): Promise<Credential> {
  const row = isId(id) && (await readSecretRow(services, { projectId, list: "credentials" }, id));
  if (!row) throw notFound();
  return setValue(services, projectId, row.owner, (current) => {
    const stored = current.find((credential) => credential.id === id);
    if (!stored) throw notFound();
    return { ...stored, value: change(stored) };
  });
}

export function listCredentials(services: Services, projectId: string, page: SecretsPage) {
  return listSecrets(services, projectId, "credentials", page, credentialView);
}

export async function deleteCredential(services: Services, projectId: string, id: string): Promise<void> {
  const result = await removeSecret(services, projectId, "credentials", id);
  if (!result) throw notFound();
  await dropToken(services, projectId, result.removed);
}
