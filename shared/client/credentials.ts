import type { QStashKeys } from "../contract/qstash-keys.ts";
import type { Key } from "../contract/replies.ts";
import type {
  Credential,
  CredentialChanges,
  NewCredential,
  NewSigningSecret,
  SigningSecret,
} from "../contract/secrets.ts";
import { Endpoints, idempotent, segment } from "./transport.ts";
import type { CallOptions, IdempotentCallOptions, Listing, ListOptions } from "./types.ts";

/** These need an admin key. */
export class Keys extends Endpoints {
  /** `apiKey` is shown only here. */
  create(
    key: Pick<Key, "name" | "role">,
    options?: IdempotentCallOptions,
  ): Promise<{ key: Key; apiKey: string }> {
    return this.transport.call("POST", "/keys", { ...idempotent(options), json: key });
  }

  list(options?: CallOptions): Listing<Key> {
    return this.transport.list("/keys", "keys", {}, options);
  }

  async revoke(id: string, options?: CallOptions): Promise<void> {
    await this.transport.delete(`/keys/${segment(id)}`, options);
  }
}

export interface SecretListOptions extends ListOptions {
  /** Only those of this tag. */
  tag?: string | undefined;
}

/** These need an admin key. */
export class SigningSecrets extends Endpoints {
  /** Signs the triggers with a `tag`, or all under a `urlPrefix`, which a string is. `secret` is shown only here. */
  create(
    scope: string | NewSigningSecret,
    options?: CallOptions,
  ): Promise<{ signingSecret: SigningSecret; secret: string }> {
    const json = typeof scope === "string" ? { urlPrefix: scope } : scope;
    // A given secret is stored once, however often it is sent.
    const repeat = json.secret ? "same" : "doubled";
    return this.transport.call("POST", "/signing-secrets", { ...options, json, repeat });
  }

  list({ tag, ...options }: SecretListOptions = {}): Listing<SigningSecret> {
    return this.transport.list("/signing-secrets", "signingSecrets", { tag }, options);
  }

  async delete(id: string, options?: CallOptions): Promise<void> {
    await this.transport.delete(`/signing-secrets/${segment(id)}`, options);
  }
}

/** These need an admin key. */
export class Credentials extends Endpoints {
  /** Replaces any credential of the same prefix and tag. Requests that are already scheduled get it too. */
  async put(credential: NewCredential, options?: CallOptions): Promise<Credential> {
    return this.transport.one("credential", "POST", "/credentials", { ...options, json: credential });
  }

  /** Keeps the headers or fields that `changes` leaves out. Null removes one. */
  async update(id: string, changes: CredentialChanges, options?: CallOptions): Promise<Credential> {
    const path = `/credentials/${segment(id)}`;
    return this.transport.one("credential", "PATCH", path, { ...options, json: changes });
  }

  list({ tag, ...options }: SecretListOptions = {}): Listing<Credential> {
    return this.transport.list("/credentials", "credentials", { tag }, options);
  }

  async delete(id: string, options?: CallOptions): Promise<void> {
    await this.transport.delete(`/credentials/${segment(id)}`, options);
  }
}

/** The keys that sign messages of QStash's protocol. These need an admin key. */
export class QStashSigningKeys extends Endpoints {
  get(options?: CallOptions): Promise<QStashKeys> {
    return this.transport.call("GET", "/qstash-keys", options);
  }

  put(keys: QStashKeys, options?: CallOptions): Promise<QStashKeys> {
    return this.transport.call("PUT", "/qstash-keys", { ...options, json: keys });
  }
}
