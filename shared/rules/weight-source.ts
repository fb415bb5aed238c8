import { jsonIn } from "../runtime/json.ts";
import { refuseField } from "./refusal.ts";

/** A policy's `weightFrom`: where in an answer the real weight of its request stands. */

/** No window holds more, and sums of these stay exact. */
const MOST_WEIGHT = 1e12;
const MOST_CHARACTERS = 256;

const HEADER_NAME = /^[\w-]+$/;
const BODY_PATH = /^[^\s.:[\]]+(\.[^\s.:[\]]+)*$/;

/** The parts to add up. */
export type WeightSource = ({ header: string } | { path: string[] })[];

/** A part that names no place has that of the part before it. */
export function parseWeightSource(text: string, name = "weightFrom"): WeightSource {
  if (text.length > MOST_CHARACTERS) refuseField(name, `can have at most ${MOST_CHARACTERS} characters`);
  let place = "";
  return text.split("+").map((part) => {
    const [, named = place, rest = ""] = /^(?:(body|header)\s*:)?\s*(.*)$/is.exec(part.trim()) ?? [];
    place = named.toLowerCase();
    if (place === "header" && HEADER_NAME.test(rest)) return { header: rest.toLowerCase() };
    const path = rest.replace(/\[(\d+)\]/g, ".$1").replace(/^\$?\./, "");
    if (place === "body" && BODY_PATH.test(path)) return { path: path.split(".") };
    return refuseField(
      name,
      "must be such as body:usage.total_tokens or header:x-cost, or several joined by +",
    );
  });
}

export function readsBody(source: WeightSource): boolean {
  return source.some((part) => "path" in part);
}

function valueAt(json: unknown, path: string[]): unknown {
  return path.reduce(
    (value, key) =>
      value instanceof Object && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    json,
  );
}

/** Undefined unless every part is a whole number. */
export function weightIn(
  source: WeightSource,
  headers: Record<string, string>,
  body?: Buffer,
): number | undefined {
  const json = body && readsBody(source) ? jsonIn(new TextDecoder().decode(body)) : undefined;
  let weight = 0;
  for (const part of source) {
    const value = "header" in part ? headers[part.header] : valueAt(json, part.path);
    const isWhole =
      (typeof value === "number" || typeof value === "string") && /^\s*\d+(\.0+)?\s*$/.test(`${value}`);
    if (!isWhole) return undefined;
    weight += Number(value);
  }
  return Math.min(weight, MOST_WEIGHT);
}
