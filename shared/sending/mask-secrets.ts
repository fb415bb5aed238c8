import type { TargetResponse } from "../model/response.ts";
import type { Secret } from "./request-secrets.ts";
import { spellingsOf } from "./secret-spellings.ts";
import { MASK } from "./target-url.ts";

/** Anything shorter, such as a version number, stands in a response by chance. */
const SHORTEST_SECRET = 4;

/** The header's value, what follows its scheme, and the password inside a Basic one, or its name if it has none. */
function partsOf(value: string): string[] {
  const [, scheme = "", rest = ""] = /^(\S+) +(.+)$/.exec(value) ?? [];
  const login = /^basic$/i.test(scheme) ? Buffer.from(rest, "base64").toString() : "";
  return [value, rest, login, login.slice(login.indexOf(":") + 1) || login.slice(0, -1)];
}

/** Longest first, so that a whole secret becomes one mask. */
function textsToMask(secrets: Secret[]): string[] {
  const parts = new Set(secrets.flatMap((secret) => (typeof secret === "string" ? partsOf(secret) : [])));
  const texts = [...parts].filter(({ length }) => length >= SHORTEST_SECRET).flatMap(spellingsOf);
  return [...new Set(texts)].sort((a, b) => b.length - a.length);
}

/** As servers list a request's parameters in JSON: `"a": "1"` or `"a": ["1"]`. */
function withMemberMasked(text: string, name: string, value: string): string {
  if (!text.includes(`"${name}"`)) return text;
  const escaped = name.replace(/\W/g, "\\$&");
  const member = new RegExp(`("${escaped}"\\s*:\\s*(?:\\[\\s*)?")(\\w+)(?=")`, "g");
  return text.replace(member, (whole, start: string, found: string) =>
    found === value ? start + MASK : whole,
  );
}

/** Only where name and value stand whole, so that `a=1` is not found in `data=12`. */
function withPairMasked(text: string, secret: Secret): string {
  if (typeof secret === "string" || !secret.after || !secret.text) return text;
  const inPairs = text.replaceAll(secret.after + secret.text, (pair, at: number) =>
    /\w/.test(text.charAt(at - 1) + text.charAt(at + pair.length)) ? pair : secret.after + MASK,
  );
  return withMemberMasked(inPairs, secret.after.slice(0, -1), secret.text);
}

/** A body that was cut may end in the middle of a secret. */
function withEndMasked(body: string, texts: string[]): string {
  let cutAt = body.length;
  for (const secret of texts) {
    const start = secret.slice(0, SHORTEST_SECRET);
    let at = body.indexOf(start, body.length - secret.length + 1);
    while (at >= 0 && !secret.startsWith(body.slice(at))) at = body.indexOf(start, at + 1);
    if (at >= 0) cutAt = Math.min(cutAt, at);
  }
  return cutAt < body.length ? body.slice(0, cutAt) + MASK : body;
}

function masked(text: string, texts: string[], secrets: Secret[]): string {
  return secrets.reduce(
    withPairMasked,
    texts.reduce((result, secret) => result.replaceAll(secret, MASK), text),
  );
}

export function maskSecrets(text: string, secrets: Secret[]): string {
  return masked(text, textsToMask(secrets), secrets);
}

/** For a body that need not be text. Each character here stands for one byte, so the others stay as they are. */
export function maskBytes(bytes: Buffer, secrets: Secret[]): Buffer {
  if (secrets.length === 0) return bytes;
  const texts = [
    ...new Set(textsToMask(secrets).flatMap((text) => [Buffer.from(text).toString("latin1"), text])),
  ];
  return Buffer.from(masked(withEndMasked(bytes.toString("latin1"), texts), texts, secrets), "latin1");
}

/** The response as it may be recorded. */
export function maskResponse(response: TargetResponse, secrets: Secret[]): TargetResponse {
  if (secrets.length === 0) return response;
  const texts = textsToMask(secrets);
  const headers = Object.entries(response.headers).map(([name, value]) => [
    name,
    masked(value, texts, secrets),
  ]);
  const body = masked(withEndMasked(response.body, texts), texts, secrets);
  return { ...response, headers: Object.fromEntries(headers), body };
}
