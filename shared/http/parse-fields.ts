import * as v from "valibot";
import { refuse, refuseField } from "../rules/refusal.ts";
import { isJsonObject } from "../runtime/json.ts";
import { refuseUnknown, shortened } from "./refusals.ts";

type FieldKind = "field" | "header" | "query parameter";

/** The parts of valibot's object, array and optional schemas that lead to other schemas. */
interface SchemaNode {
  type: string;
  entries?: Record<string, SchemaNode>;
  item?: SchemaNode;
  wrapped?: SchemaNode;
}

const TYPE_IN_WORDS: Record<string, string> = {
  string: "a string",
  number: "a number",
  boolean: "true or false",
  Array: "an array",
  Object: "an object",
};

/** Stands in for valibot's own messages, which quote the value: that may be a secret, or huge. */
function defaultMessage({ expected }: v.BaseIssue<unknown>): string {
  return expected ? `must be ${TYPE_IN_WORDS[expected] ?? expected}` : "is not valid";
}

/** Such as `items[3].url`. */
function nameAt(keys: unknown[]): string {
  const parts = keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${shortened(String(key))}`));
  return parts.join("").replace(/^\./, "");
}

function fieldNamesAt(schema: SchemaNode | undefined, keys: unknown[]): string[] {
  if (schema?.wrapped) return fieldNamesAt(schema.wrapped, keys);
  if (keys.length === 0) return Object.keys(schema?.entries ?? {});
  return fieldNamesAt(schema?.item ?? schema?.entries?.[String(keys[0])], keys.slice(1));
}

function refuseIssue(schema: v.GenericSchema, issue: v.BaseIssue<unknown>, kind: FieldKind): never {
  const keys = issue.path?.map(({ key }) => key) ?? [];
  const last = issue.path?.at(-1);
  if (last?.origin !== "key")
    refuse(`${nameAt(keys) || "The body"} ${issue.message}`, nameAt(keys) || undefined);

  const parentKeys = keys.slice(0, -1);
  if (!isJsonObject(last.input)) refuseField(nameAt(parentKeys), "must be an object");
  // A missing field is often a misspelt one, and the misspelling is what the caller needs to see.
  const known = fieldNamesAt(schema, parentKeys);
  const unknown = Object.keys(last.input).find((name) => !known.includes(name));
  if (unknown === undefined) refuseField(nameAt(keys), "is required");
  refuseUnknown(kind, nameAt([...parentKeys, unknown]), known);
}

/** Stops at the first fault, and refuses it by name. */
export function parseFields<Schema extends v.GenericSchema>(
  schema: Schema,
  fields: object,
  kind: FieldKind,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, fields, { abortEarly: true, message: defaultMessage });
  if (!result.success) refuseIssue(schema, result.issues[0], kind);
  return result.output;
}
