import * as v from "valibot";
import type { IncomingRequest } from "../../../shared/http/incoming-request.ts";
import { parseJson } from "../../../shared/http/json-body.ts";
import { unitsMs } from "../../../shared/rules/asked-wait.ts";
import { quote, refuse, refuseField } from "../../../shared/rules/refusal.ts";
import { ApiError } from "../../../shared/runtime/errors.ts";

/** Values as QStash spells them. Each refuses what it cannot read, by the name that the caller used. */

const MOST_NAME_CHARACTERS = 200;

export function wholeNumber(text: string, name: string, least: number, most: number): number {
  const number = /^\d+$/.test(text.trim()) ? Number(text) : Number.NaN;
  if (!(number >= least && number <= most))
    refuseField(name, `must be a whole number from ${least} to ${most}; got ${quote(text)}`);
  return number;
}

/** Rounded up, since nothing may come early. */
export function durationSeconds(text: string, name: string, least: number, most: number): number {
  const trimmed = text.trim();
  const seconds = Math.ceil(unitsMs(/^\d+$/.test(trimmed) ? `${trimmed}s` : trimmed) / 1000);
  if (Number.isNaN(seconds))
    refuseField(name, `must be a duration such as 30s, 5m, 2h or 1d; got ${quote(text)}`);
  if (seconds < least || seconds > most) refuseField(name, `must be from ${least}s to ${most}s`);
  return seconds;
}

export function flag(text: string | undefined, name: string): boolean {
  const word = text?.trim().toLowerCase() ?? "false";
  if (word !== "true" && word !== "false") refuseField(name, "must be true or false");
  return word === "true";
}

/** Of a queue, a URL group, an endpoint or a schedule. */
export function checkedName(text: string, what: string): string {
  if (!/^[\w.-]+$/.test(text) || text.length > MOST_NAME_CHARACTERS)
    refuse(`${what} must be 1 to ${MOST_NAME_CHARACTERS} letters, digits, -, . and _; got ${quote(text)}`);
  return text;
}

export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    refuse("The path is not valid percent-encoding");
  }
}

export function parsed<Schema extends v.GenericSchema>(schema: Schema, json: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, json, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  // Never with the value, which may be a secret.
  refuse(`${v.getDotPath(issue) ?? "The body"} is invalid: expected ${issue.expected ?? "another value"}`);
}

/** Whatever its `Content-Type`. No body is an empty object. */
export function jsonBody<Schema extends v.GenericSchema>(
  schema: Schema,
  { body }: IncomingRequest,
): v.InferOutput<Schema> {
  return parsed(schema, body.length > 0 ? parseJson(body) : {});
}

export function notFound(what: string, name: string): never {
  throw new ApiError("NotFound", `${what} ${quote(name)} not found`);
}
