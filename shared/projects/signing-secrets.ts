import type { SigningSecret } from "../contract/secrets.ts";
import type { SecretOwner, StoredSigningSecret } from "../model/secrets.ts";
import { refuse } from "../rules/refusal.ts";
import { ApiError } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { newSigningSecret } from "../sending/signing.ts";
import { maskUrl } from "../sending/target-url.ts";
import type { SigningSecretRecord } from "../store/configs.ts";
import { changeConfig } from "./change-config.ts";
import { readConfig } from "./config.ts";
import { listSecrets, putSecret, removeSecret, type SecretsPage } from "./secret-sets.ts";

/** Secrets by prefix are part of the configuration. Those by tag are in their tag's set. */

const MOST_BY_PREFIX = 1000;
/** Each adds a signature to a header that must stay within what servers accept. */
const MOST_PER_TAG = 10;

function prefixView({ id, urlPrefix, createdAt }: SigningSecretRecord): SigningSecret {
  return { id, urlPrefix: maskUrl(urlPrefix), tag: null, createdAt };
}

function tagView({ id, createdAt }: StoredSigningSecret, { name }: SecretOwner): SigningSecret {
  return { id, urlPrefix: null, tag: name, createdAt };
}

function addByPrefix(
  services: Services,
  projectId: string,
  added: SigningSecretRecord,
): Promise<SigningSecret> {
  return changeConfig(services, projectId, ({ signingSecrets }) => {
    const same = signingSecrets.find(
      ({ urlPrefix, secret }) => urlPrefix === added.urlPrefix && secret === added.secret,
    );
    if (same) return { content: {}, result: prefixView(same) };
    if (signingSecrets.length >= MOST_BY_PREFIX) {
      refuse(
        `A project can have at most ${MOST_BY_PREFIX} signing secrets by urlPrefix; give this one a tag`,
      );
    }
    return { content: { signingSecrets: [added, ...signingSecrets] }, result: prefixView(added) };
  });
}

async function addByTag(
  services: Services,
  projectId: string,
  tag: string,
  added: StoredSigningSecret,
): Promise<SigningSecret> {
  const owner = { kind: "tag", name: tag } as const;
  const { entry } = await putSecret(services, projectId, "signingSecrets", owner, (current) => {
    const same = current.find(({ secret }) => secret === added.secret);
    if (!same && current.length >= MOST_PER_TAG) {
      refuse(`A tag can have at most ${MOST_PER_TAG} signing secrets; delete one first`);
    }
    return same ?? added;
  });
  return tagView(entry, owner);
}

/** A given secret that the tag or prefix has already is not added again, so an import can be repeated. */
export async function createSigningSecret(
  services: Services,
  projectId: string,
  scope: { urlPrefix: string } | { tag: string },
  secret = newSigningSecret(services.random),
): Promise<{ signingSecret: SigningSecret; secret: string }> {
  const now = services.clock.now();
  const added = { id: newId(now, services.random), createdAt: new Date(now).toISOString(), secret };
  const signingSecret = await ("tag" in scope
    ? addByTag(services, projectId, scope.tag, added)
    : addByPrefix(services, projectId, { ...added, ...scope }));
  return { signingSecret, secret };
}

export async function listSigningSecrets(services: Services, projectId: string, page: SecretsPage) {
  const byPrefix = page.tag === undefined ? (await readConfig(services, projectId, [])).signingSecrets : [];
  return listSecrets(services, projectId, "signingSecrets", page, tagView, byPrefix.map(prefixView));
}

export async function deleteSigningSecret(services: Services, projectId: string, id: string): Promise<void> {
  if (await removeSecret(services, projectId, "signingSecrets", id)) return;
  await changeConfig(services, projectId, ({ signingSecrets }, isRepeat) => {
    const others = signingSecrets.filter((secret) => secret.id !== id);
    if (others.length === signingSecrets.length && !isRepeat)
      throw new ApiError("NotFound", "Signing secret not found");
    return { content: { signingSecrets: others }, result: undefined };
  });
}
