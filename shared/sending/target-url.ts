import { isIP } from "node:net";
import { refuseField } from "../rules/refusal.ts";
import type { TargetGuard } from "./target-guard.ts";

export const MAX_URL_CHARACTERS = 4096;

export const MASK = "***";
/** Each place where `maskUrl` puts one: credentials, a path segment, a parameter or its value, the fragment. */
const MASK_IN_URL = /[/:]\*{3}@|\/\*{3}[^/?#]{4}(?:[/?#]|$)|[?&=#]\*{3}(?:[&#]|$)/u;
const SHORTEST_PATH_SECRET = 20;
const URL_PARTS = /^(https?:\/\/[^/?#]+)([^?#]*)([^#]*)/i;

/** Where a URL leads, and what of it goes on the wire. */
export interface Target {
  /** In lower case and Punycode, without a default port. */
  origin: string;
  isSecure: boolean;
  /** A name, or an IP address in its usual spelling and without brackets. */
  hostname: string;
  port: number;
  hostHeader: string;
  /** Never empty. */
  path: string;
  /** With its `?`, or empty. */
  query: string;
  /** `user:password`, still percent-encoded. */
  credentials: string | undefined;
}

/** Only the authority goes through `URL`, which would re-encode the rest and resolve its dot segments. */
export function parseTarget(url: string): Target | undefined {
  const [, start, path = "", query = ""] = URL_PARTS.exec(url) ?? [];
  // `URL` ends the authority at a backslash and other parsers don't, so they would disagree on the host.
  const parsed = start && !start.includes("\\") ? URL.parse(`${start}/`) : null;
  if (!parsed || parsed.port === "0") return undefined;
  const { origin, protocol, host, hostname, port, username, password } = parsed;
  const isSecure = protocol === "https:";
  return {
    origin,
    isSecure,
    hostname: hostname.startsWith("[") ? hostname.slice(1, -1) : hostname,
    port: Number(port) || (isSecure ? 443 : 80),
    hostHeader: host,
    path: encodeUnsendable(path) || "/",
    query: encodeUnsendable(query),
    credentials: username || password ? `${username}:${password}` : undefined,
  };
}

/** As `parseTarget`, for text from a caller. No refusal quotes the text, which may hold a secret. */
export function requireTarget(url: string, fieldName: string): Target {
  if (url.length > MAX_URL_CHARACTERS)
    refuseField(fieldName, `must be at most ${MAX_URL_CHARACTERS} characters`);
  if (/[\p{Cc}\p{Cs}]/u.test(url)) {
    refuseField(fieldName, "must not contain line breaks, tabs or other control characters");
  }
  if (!/^https?:\/\//i.test(url)) {
    refuseField(fieldName, "must be an absolute http or https URL, such as https://example.com/hook");
  }
  if (MASK_IN_URL.test(url)) {
    refuseField(
      fieldName,
      `holds the mask ${MASK}, which hides a secret in replies and logs. Give the real URL; write %2A for a * that belongs in it`,
    );
  }
  const target = parseTarget(url);
  if (target) return target;
  const hint = url.includes("@") ? "; in credentials, percent-encode / ? # and \\" : "";
  refuseField(fieldName, `has no valid host and port${hint}`);
}

/** Returns the URL to store. A name is not looked up here: the sender checks what it resolves to. */
export function checkTargetUrl(url: string, guard: TargetGuard, fieldName: string): string {
  const trimmed = url.trim();
  const { hostname } = requireTarget(trimmed, fieldName);
  const addresses = evidentAddresses(hostname);
  if (addresses && !addresses.some((address) => guard.allows(address))) {
    refuseField(fieldName, `points to ${hostname}, which is not a public address`);
  }
  return trimmed;
}

/** The addresses that a host stands for without a lookup: itself, or loopback for `localhost` (RFC 6761). */
export function evidentAddresses(hostname: string): string[] | undefined {
  if (isIP(hostname)) return [hostname];
  return /(?:^|\.)localhost\.?$/.test(hostname) ? ["127.0.0.1", "::1"] : undefined;
}

/** Hides credentials, path segments that look like tokens, query values and the fragment. */
export function maskUrl(url: string): string {
  const [sent, start, path = "", query = ""] = URL_PARTS.exec(url) ?? [];
  if (!sent || !start) return MASK;
  const maskedPath = path.split("/").map(maskSegment).join("/");
  const maskedQuery = query && `?${query.slice(1).split("&").map(maskParameter).join("&")}`;
  const maskedFragment = sent.length < url.length ? `#${MASK}` : "";
  return `${start.replace(/\/\/.*@/s, `//${MASK}@`)}${maskedPath}${maskedQuery}${maskedFragment}`;
}

/** Slack, Discord and Telegram put the secret in the path. Its end stays, to tell two such URLs apart. */
export function maskSegment(segment: string): string {
  const characters = [...segment];
  const isToken = characters.length >= SHORTEST_PATH_SECRET && /\p{L}/u.test(segment) && /\d/.test(segment);
  return isToken ? MASK + characters.slice(-4).join("") : segment;
}

/** A parameter with no value may be a bare token, whose only `=` signs are Base64 padding. */
export function valueOfParameter(parameter: string): string {
  return parameter.replace(/^[^=]*=(?==*[^=])/, "");
}

function maskParameter(parameter: string): string {
  return parameter && parameter.slice(0, -valueOfParameter(parameter).length) + MASK;
}

/** A request line can't hold spaces or non-ASCII text, so they go as a browser sends them. */
function encodeUnsendable(text: string): string {
  return text.replace(/[^!-~]+/g, (run) =>
    Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

/** Each character of the result stands for one byte. A `%` that starts no escape stays. */
export function percentDecode(ascii: string): string {
  return ascii.replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
