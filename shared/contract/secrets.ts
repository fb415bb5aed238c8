import * as v from "valibot";
import {
  CREDENTIAL_KIND_LIST,
  CREDENTIAL_TYPES,
  type CredentialField,
  type CredentialType,
  type CredentialValues,
} from "../rules/credential-kinds.ts";
import { isWellFormed, NOT_WELL_FORMED, Text } from "../rules/text-schemas.ts";
import { forAdminKey } from "./endpoint.ts";
import { described, HeaderChanges, HeaderMap, wholeNumber } from "./fields.ts";
import { NextCursor, Ok, Time } from "./replies.ts";
import { Cursor } from "./requests.ts";

const MAX_SECRETS_PAGE_SIZE = 1000;
const MAX_FIELD_CHARACTERS = 4096;

const UrlPrefix = described(Text, "An origin, optionally with whole path segments.");

const FieldText = v.pipe(
  Text,
  v.maxLength(MAX_FIELD_CHARACTERS, `must be at most ${MAX_FIELD_CHARACTERS} characters`),
  v.check(isWellFormed, NOT_WELL_FORMED),
);

export const CredentialSchema = v.strictObject({
  id: v.string(),
  urlPrefix: v.string(),
  tag: v.nullable(v.string()),
  type: v.picklist(CREDENTIAL_TYPES),
  headerNames: described(v.array(v.string()), "The headers that it adds, in lower case."),
  updatedAt: v.nullable(Time),
});
export type Credential = v.InferOutput<typeof CredentialSchema>;

type ValuesOf<Type extends CredentialType, IsChange> = IsChange extends true
  ? { [Name in keyof CredentialValues<Type>]?: string | null | undefined }
  : CredentialValues<Type, null | undefined>;

type ByType<IsChange> = {
  [Type in CredentialType]: v.NullishSchema<v.GenericSchema<ValuesOf<Type, IsChange>>, undefined>;
};

/** A field for each type, of which a call has one. */
function byType<const IsChange extends boolean>(isChange: IsChange): ByType<IsChange> {
  const schemaOf = ({ description, isOptional }: CredentialField): v.GenericSchema => {
    const text = described(FieldText, description);
    if (isOptional) return v.nullish(text);
    return isChange ? v.optional(text) : text;
  };
  const entries = CREDENTIAL_KIND_LIST.map(([type, { description, fields }]) => {
    const named = Object.entries(fields ?? {}).map(([name, field]) => [name, schemaOf(field)]);
    const headers = isChange ? HeaderChanges : HeaderMap;
    return [
      type,
      v.nullish(described(fields ? v.strictObject(Object.fromEntries(named)) : headers, description)),
    ];
  });
  return Object.fromEntries(entries);
}

export const NewCredentialSchema = v.strictObject({
  urlPrefix: UrlPrefix,
  tag: v.nullish(described(Text, "Only for triggers with this tag, and ahead of credentials without one.")),
  ...byType(false),
});
export type NewCredential = v.InferInput<typeof NewCredentialSchema>;

/** What is left out stays, and null removes. */
export const CredentialChangesSchema = v.strictObject(byType(true));
export type CredentialChanges = v.InferInput<typeof CredentialChangesSchema>;

export const SigningSecretSchema = v.strictObject({
  id: v.string(),
  urlPrefix: v.nullable(v.string()),
  tag: v.nullable(v.string()),
  createdAt: Time,
});
export type SigningSecret = v.InferOutput<typeof SigningSecretSchema>;

export const NewSigningSecretSchema = v.strictObject({
  urlPrefix: v.nullish(UrlPrefix),
  tag: v.nullish(described(Text, "Signs the triggers with this tag, at any URL. Send this or `urlPrefix`.")),
  secret: v.nullish(described(Text, "An existing `whsec_` secret. Without it, one is made.")),
});
export type NewSigningSecret = v.InferInput<typeof NewSigningSecretSchema>;

const SecretsQuerySchema = v.strictObject({
  tag: v.optional(described(Text, "Only those of this tag.")),
  limit: v.optional(wholeNumber(MAX_SECRETS_PAGE_SIZE), String(MAX_SECRETS_PAGE_SIZE)),
  cursor: v.optional(Cursor),
});

/** What is added to a request as it is sent: credentials and signatures. */
export const SECRET_ENDPOINTS = {
  listCredentials: forAdminKey("GET", "/credentials", {
    summary: "List credentials, newest first and without their values",
    query: SecretsQuerySchema,
    reply: v.strictObject({ credentials: v.array(CredentialSchema), nextCursor: NextCursor }),
  }),
  putCredential: forAdminKey("POST", "/credentials", {
    summary: "Add a credential to requests under a URL prefix, or replace the one that they have",
    body: NewCredentialSchema,
    reply: v.strictObject({ credential: CredentialSchema }),
  }),
  updateCredential: forAdminKey("PATCH", "/credentials/{id}", {
    summary: "Change some of a credential's headers or fields, and keep the rest",
    body: CredentialChangesSchema,
    reply: v.strictObject({ credential: CredentialSchema }),
  }),
  deleteCredential: forAdminKey("DELETE", "/credentials/{id}", {
    summary: "Delete a credential",
    reply: Ok,
  }),
  listSigningSecrets: forAdminKey("GET", "/signing-secrets", {
    summary: "List signing secrets, newest first and without their values",
    query: SecretsQuerySchema,
    reply: v.strictObject({ signingSecrets: v.array(SigningSecretSchema), nextCursor: NextCursor }),
  }),
  createSigningSecret: forAdminKey("POST", "/signing-secrets", {
    summary: "Sign requests with a tag or under a URL prefix, with a secret that is shown only in this reply",
    body: NewSigningSecretSchema,
    reply: v.strictObject({ signingSecret: SigningSecretSchema, secret: v.string() }),
  }),
  deleteSigningSecret: forAdminKey("DELETE", "/signing-secrets/{id}", {
    summary: "Delete a signing secret",
    reply: Ok,
  }),
};
