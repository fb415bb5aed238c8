import { isUtf8 } from "node:buffer";
import type { Endpoint } from "../contract/endpoint.ts";
import { refuseField } from "../rules/refusal.ts";
import { FIELD_LIST } from "../rules/trigger-fields.ts";
import type { HeaderList } from "../rules/trigger-input.ts";
import { refuseUnknown } from "./refusals.ts";

export const API_KEY_HEADER = "ttr-api-key";
export const FORWARD_PREFIX = "ttr-forward-";

const LIST_HEADERS: string[] = FIELD_LIST.flatMap(([, { header, isList }]) => (isList ? header : []));
const PERCENT_ENCODED_PREFIX = /^utf-8''/i;

export function isTtrHeader(name: string): boolean {
  return name.toLowerCase().startsWith("ttr-");
}

/** curl sends UTF-8, `fetch` sends Latin-1, and any client can send `UTF-8''` with percent-encoding. */
function textOf(name: string, value: string): string {
  const bytes = Buffer.from(value, "latin1");
  const text = isUtf8(bytes) ? bytes.toString() : value;
  // Two keys that a gateway could not decode would otherwise become the same key.
  if (text.includes("\ufffd")) {
    refuseField(name, "arrived damaged. Send it as UTF-8'' followed by its percent-encoded text");
  }
  if (!PERCENT_ENCODED_PREFIX.test(text)) return text;
  try {
    return decodeURIComponent(text.replace(PERCENT_ENCODED_PREFIX, ""));
  } catch {
    refuseField(name, "starts with UTF-8'' but is not percent-encoded UTF-8");
  }
}

/** The endpoint's own headers as text, by lower-case name. Refuses a `ttr-` one that it doesn't take, and repeats. */
export function readTtrHeaders(endpoint: Endpoint, headers: HeaderList): Record<string, string> {
  const forwards = endpoint.body === "forwarded";
  const known = [API_KEY_HEADER, ...Object.keys(endpoint.headers?.entries ?? {})];
  const texts: Record<string, string> = {};
  for (const [nameAsSent, value] of headers) {
    const name = nameAsSent.toLowerCase();
    if (!(isTtrHeader(name) || known.includes(name)) || (forwards && name.startsWith(FORWARD_PREFIX)))
      continue;
    if (!known.includes(name)) {
      refuseUnknown("header", name, forwards ? [...known, `${FORWARD_PREFIX}NAME`] : known);
    }
    const earlier = texts[name];
    // HTTP lets a list, and only a list, be split over several lines.
    if (earlier !== undefined && !LIST_HEADERS.includes(name)) refuseField(name, "was sent more than once");
    texts[name] = (earlier === undefined ? "" : `${earlier},`) + textOf(name, value);
  }
  return texts;
}
