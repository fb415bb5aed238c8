import * as v from "valibot";
import {
  byField,
  FIELD_LIST,
  type FieldName,
  type FieldValues,
  SHOWN_SETTING_LIST,
  type ShownSettingName,
  TRIGGER_FIELDS,
} from "../rules/trigger-fields.ts";
import { described } from "./fields.ts";

/** The table of a trigger's fields, as entries of the API's schemas. */

type SchemaOf<Name extends FieldName> = v.GenericSchema<FieldValues[Name]>;
type OptionalName = Exclude<FieldName, "url" | "scheduledAt">;

const isRequired = (name: FieldName): boolean => name === "url" || name === "scheduledAt";

export function fieldSchema<Name extends FieldName>(name: Name): SchemaOf<Name> {
  const { schema, description } = TRIGGER_FIELDS[name];
  return described(schema as v.GenericSchema, description) as SchemaOf<Name>;
}

export const HEADER_ENTRIES: Record<
  `ttr-${string}`,
  v.GenericSchema<string | undefined>
> = Object.fromEntries(
  FIELD_LIST.map(([name, { header, headerSchema, description, example }]) => {
    const schema = described(
      headerSchema,
      example ? `${description} For example \`${example}\`.` : description,
    );
    return [header, isRequired(name) ? schema : v.optional(schema)];
  }),
);

export const OPTIONAL_ITEM_ENTRIES: {
  [Name in keyof Pick<FieldValues, OptionalName>]: v.NullishSchema<SchemaOf<Name>, undefined>;
} = byField(FIELD_LIST, (_, name) => (isRequired(name) ? undefined : v.nullish(fieldSchema(name))));

export const REPLY_ENTRIES: {
  [Name in keyof Pick<FieldValues, ShownSettingName>]: v.NullableSchema<SchemaOf<Name>, undefined>;
} = byField(SHOWN_SETTING_LIST, (_, name) => v.nullable(fieldSchema(name)));
