import type { TargetRequest } from "../rules/trigger-input.ts";
import { maskSegment, parseTarget, percentDecode, valueOfParameter } from "./target-url.ts";

const SECRET_NAME = /auth|cookie|key|token|secret/i;
const SECRET_PARAMETER = /auth|key|token|secret|sig|pass|pwd|pin|code/i;

/** As in `wait=true` or `year=2030`. Masked wherever it stands, it would garble a response and hide nothing. */
const ORDINARY_VALUE = /^(?:[A-Za-z][a-z]{0,6}|[A-Z]{1,7}|\d{1,4})$/;

/** Text to mask. With `after`, only where it follows that. */
export type Secret = string | { after: string; text: string };

function decodingsOf(sent: string): string[] {
  const bytes = [sent, sent.replaceAll("+", " ")].map(percentDecode);
  return [sent, ...bytes, ...bytes.map((text) => Buffer.from(text, "latin1").toString())];
}

/** Of one `name=value` of a query or a cookie. */
function secretsInPair(pair: string): Secret[] {
  const value = valueOfParameter(pair);
  const name = pair.slice(0, pair.length - value.length);
  const isOrdinary = name !== "" && ORDINARY_VALUE.test(value) && !SECRET_PARAMETER.test(name);
  return [{ after: name, text: value }, ...(isOrdinary ? [] : decodingsOf(value))];
}

/** What `maskUrl` hides of all that is sent. */
export function secretsInUrl(url: string): Secret[] {
  const { path = "", query = "", credentials } = parseTarget(url) ?? {};
  const tokens = path.split("/").filter((segment) => maskSegment(segment) !== segment);
  // Some APIs take their key as the user's name.
  const login = credentials ? [`Basic ${btoa(percentDecode(credentials))}`, ...credentials.split(":")] : [];
  return [
    ...[...tokens, ...login].flatMap(decodingsOf),
    ...(query.match(/(?<=^\?|&)[^&]+/g) ?? []).flatMap(secretsInPair),
  ];
}

export function secretsInHeader([name, value]: [string, string]): Secret[] {
  const cookies = name.toLowerCase() === "cookie" ? value.split(";") : [];
  return [value.trim(), ...cookies.flatMap((cookie) => secretsInPair(cookie.trim()))];
}

/** What a key that can't read a stored request must not learn from its response. */
export function secretsInRequest({ url, headers }: Pick<TargetRequest, "url" | "headers">): Secret[] {
  return [
    ...secretsInUrl(url),
    ...headers.filter(([name]) => SECRET_NAME.test(name)).flatMap(secretsInHeader),
  ];
}
