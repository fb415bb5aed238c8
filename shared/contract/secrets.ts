import * as v from "valibot";
import {
  CREDENTIAL_KIND_LIST,
  CREDENTIAL_TYPES,
  type CredentialField,
  type CredentialType,
  type CredentialValues,
} from "../rules/credential-kinds.ts";
import { isWellFormed, NOT_WELL_FORMED, Text } from "../rules/text-schemas.ts";
import { described, HeaderChanges, HeaderMap, wholeNumber } from "./fields.ts";
import { Time } from "./replies.ts";
import { Cursor } from "./requests.ts";

/** The requests and replies of credentials and signing secrets. */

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

export const SecretsQuerySchema = v.strictObject({
  tag: v.optional(described(Text, "Only those of this tag.")),
  limit: v.optional(wholeNumber(MAX_SECRETS_PAGE_SIZE), String(MAX_SECRETS_PAGE_SIZE)),
  cursor: v.optional(Cursor),
});
