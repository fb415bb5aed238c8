import * as v from "valibot";
import { isJsonObject } from "../runtime/json.ts";

// Each message here continues a sentence that starts with the field's name.

/** Of a custom key, a title, a scope, an idempotency key and an API key's name. */
export const MAX_NAME_CHARACTERS = 256;

export const NOT_WELL_FORMED = "must not hold half a surrogate pair";

export const Text = v.pipe(v.string(), v.trim(), v.nonEmpty("must not be empty"));

/** Counted in characters, not UTF-16 units, so that an emoji is one. */
export const Label = v.pipe(
  v.string(),
  v.trim(),
  v.check(
    (text) => text.length <= 2 * MAX_NAME_CHARACTERS && [...text].length <= MAX_NAME_CHARACTERS,
    `must be at most ${MAX_NAME_CHARACTERS} characters`,
  ),
  v.check(isWellFormed, NOT_WELL_FORMED),
  v.metadata({ maxLength: MAX_NAME_CHARACTERS }),
);

export const Name = v.pipe(Label, v.nonEmpty("must not be empty"));

/** One of a few words, in any letter case. */
export function oneOf<const Words extends readonly string[]>(
  words: Words,
): v.GenericSchema<string, Words[number]> {
  return v.pipe(
    v.string(),
    v.transform((text) => words.find((word) => word.toLowerCase() === text.trim().toLowerCase()) ?? text),
    v.picklist(words, `must be one of ${words.join(", ")}`),
  );
}

/** valibot's `record` alone would take an array, and silently drop these three names. */
export function mapOf<Value>(value: v.GenericSchema<Value>): v.GenericSchema<Record<string, Value>> {
  return v.pipe(
    v.custom<Record<string, Value>>(isJsonObject, "must be an object of names and values"),
    v.check(
      (map) => !["__proto__", "prototype", "constructor"].some((name) => Object.hasOwn(map, name)),
      "cannot hold the names __proto__, prototype and constructor",
    ),
    v.record(v.string(), value),
  );
}

/** JSON can spell half a surrogate pair, which UTF-8 cannot hold. */
export function isWellFormed(text: string): boolean {
  return !/\p{Cs}/u.test(text);
}

export function integerIn(
  min: number,
  max: number,
  message = `must be a whole number from ${min} to ${max}`,
): v.GenericSchema<number> {
  return v.pipe(v.number(message), v.integer(message), v.minValue(min, message), v.maxValue(max, message));
}
