import type * as v from "valibot";
import { refuse } from "../rules/refusal.ts";
import { ApiError } from "../runtime/errors.ts";
import { isJsonObject } from "../runtime/json.ts";
import { type IncomingRequest, valuesOf } from "./incoming-request.ts";
import { parseFields } from "./parse-fields.ts";

const JSON_MEDIA_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i;

/** Drops a byte order mark. */
const utf8 = new TextDecoder("utf-8", { fatal: true });

export function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    const cause = error instanceof SyntaxError ? error.message : "it is not UTF-8 text";
    refuse(`The body is not valid JSON: ${cause}`);
  }
}

export function readJsonBody(schema: v.GenericSchema, { headers, body }: IncomingRequest): unknown {
  if (body.length === 0 && schema.type === "optional") return parseFields(schema, {}, "field");
  const [mediaType] = valuesOf(headers, "content-type");
  if (mediaType === undefined ? body.length > 0 : !JSON_MEDIA_TYPE.test(mediaType)) {
    throw new ApiError("UnsupportedMediaType", "Content-Type must be application/json");
  }
  if (body.length === 0) refuse("The body is missing: send a JSON object");
  const json = parseJson(body);
  if (!isJsonObject(json)) refuse("The body must be a JSON object");
  return parseFields(schema, json, "field");
}

/** Before the body is checked, since the answer decides who may send it. */
export function asksForDryRun({ body }: IncomingRequest): boolean {
  try {
    return JSON.parse(utf8.decode(body)).dryRun === true;
  } catch {
    return false;
  }
}
