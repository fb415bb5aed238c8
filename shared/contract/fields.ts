import * as v from "valibot";
import { integerIn, mapOf, Text } from "../rules/text-schemas.ts";

// Each message here continues a sentence that starts with the field's name.

export const HeaderMap = mapOf(v.string());
export const HeaderChanges = mapOf(v.nullable(v.string()));

export function described<Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
): v.GenericSchema<v.InferInput<Schema>, v.InferOutput<Schema>> {
  return v.pipe(schema, v.description(description));
}

/** A number that arrives as text, in a query. */
export function wholeNumber(max: number): v.GenericSchema<string, number> {
  return v.pipe(v.string(), v.transform(Number), integerIn(1, max));
}

/** A query turns an unencoded `+` into a space, and after a time of day that can only have been an offset. */
export const QueryTime = v.pipe(
  Text,
  v.transform((text) => text.replace(/^([\d-]{10}[T ]\d\d:[\d:.]+) (\d\d(?::?\d\d)?)(?= *\||$)/i, "$1+$2")),
);
