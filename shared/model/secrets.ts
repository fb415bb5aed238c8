import type { CredentialType } from "../rules/credential-kinds.ts";
import type { Versioned } from "./stored.ts";

/** Has one field, named after its type. Only that type's kind reads what is in it. */
export type CredentialValue = Partial<Record<CredentialType, object>>;

export interface CredentialRecord {
  id: string;
  /** Changes with the value, so that no token outlives the client that fetched it. */
  revision: string;
  /** As `parseUrlPrefix` returned it. */
  urlPrefix: string;
  value: CredentialValue;
  /** Unknown for one that was last set before release 0.3. */
  updatedAt?: number;
}

export interface StoredSigningSecret {
  id: string;
  createdAt: string;
  secret: string;
}

/** A tag, or for credentials without one the origin of their prefix. A request names all that can apply to it. */
export interface SecretOwner {
  kind: "tag" | "origin";
  name: string;
}

/** All that is kept for one owner, newest first. */
export interface SecretSet extends Versioned {
  owner: SecretOwner;
  credentials: CredentialRecord[];
  signingSecrets: StoredSigningSecret[];
}

export type SecretList = "credentials" | "signingSecrets";
