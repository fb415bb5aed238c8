export interface CredentialField {
  label: string;
  description: string;
  isOptional?: true;
  /** Forms hide it, and the CLI also reads it from a variable. */
  isSecret?: true;
  /** It decides who is told that secret, so it can't be changed without it. */
  reveals?: string;
}

export interface CredentialForm {
  label: string;
  description: string;
  /** All are text. Without any, the credential is a map of headers. */
  fields?: Record<string, CredentialField>;
}

/**
 * What each type of credential consists of. The API's schemas, the client's types, the CLI's options, `apply` and the
 * dashboard's form come from here. What a type does is in `shared/credentials`.
 */
export const CREDENTIAL_KINDS = {
  headers: { label: "Fixed headers", description: "They replace stored headers of their names." },
  oauth2: {
    label: "OAuth 2 client",
    description: "A Bearer token, fetched by the client credentials grant.",
    fields: {
      tokenUrl: { label: "Token URL", description: "Where tokens come from.", reveals: "clientSecret" },
      clientId: { label: "Client id", description: "The OAuth 2 client." },
      clientSecret: { label: "Client secret", description: "The client's secret.", isSecret: true },
      scope: { label: "Scope", description: "Separated by spaces.", isOptional: true },
      audience: { label: "Audience", description: "For servers that ask for one.", isOptional: true },
    },
  },
  aws: {
    label: "AWS signature",
    description: "Signature Version 4, with either a role or an access key.",
    fields: {
      service: { label: "Service", description: "Such as lambda, or execute-api for API Gateway." },
      region: { label: "Region", description: "The target's, such as eu-west-1." },
      roleArn: {
        label: "Role ARN",
        description: "One of the deployment's assumableRoles.",
        isOptional: true,
      },
      accessKeyId: { label: "Access key id", description: "In place of a role.", isOptional: true },
      secretAccessKey: {
        label: "Secret access key",
        description: "That key's secret.",
        isOptional: true,
        isSecret: true,
      },
    },
  },
} as const satisfies Record<string, CredentialForm>;

export type CredentialType = keyof typeof CREDENTIAL_KINDS;

export const CREDENTIAL_KIND_LIST = Object.entries(CREDENTIAL_KINDS) as [CredentialType, CredentialForm][];
export const CREDENTIAL_TYPES = CREDENTIAL_KIND_LIST.map(([type]) => type);

type OptionalIn<Fields> = {
  [Name in keyof Fields]: Fields[Name] extends { isOptional: true } ? Name : never;
}[keyof Fields];

/** `None` is what an optional field may be in place of text. */
export type CredentialValues<
  Type extends CredentialType,
  None = never,
> = (typeof CREDENTIAL_KINDS)[Type] extends {
  fields: infer Fields;
}
  ? { [Name in Exclude<keyof Fields, OptionalIn<Fields>>]: string } & {
      [Name in OptionalIn<Fields>]?: string | None;
    }
  : Record<string, string>;
