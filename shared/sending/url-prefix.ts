import { refuseField } from "../rules/refusal.ts";
import { parseTarget, percentDecode, requireTarget } from "./target-url.ts";

/** How many proxies in a row may each decode a path. */
const MOST_DECODINGS = 3;

/** Returns one spelling for each prefix, so that a second secret for it is seen as a rotation. */
export function parseUrlPrefix(text: string): string {
  const { origin, path, credentials } = requireTarget(text.trim(), "urlPrefix");
  if (credentials || /[?#]/.test(text)) {
    refuseField(
      "urlPrefix",
      "must be an origin and optionally a path, without credentials, a query or a fragment",
    );
  }
  if (text.includes("*"))
    refuseField("urlPrefix", "takes no wildcard: it already covers every path below it");
  if (mayClimb(path) || canonicalPath(path).split("/").includes(".")) {
    refuseField("urlPrefix", "must not contain . or .. segments");
  }
  return origin + canonicalPath(path).replace(/\/+$/, "");
}

/** Those with the longest prefix that covers the URL, in the order given. */
export function closestTo<Scoped extends { urlPrefix: string }>(url: string, all: Scoped[]): Scoped[] {
  const target = all.length > 0 ? parseTarget(url) : undefined;
  if (!target) return [];
  // The path is sent unresolved, so one with `..` may end up anywhere on its origin.
  const location = `${target.origin}${mayClimb(target.path) ? "" : canonicalPath(target.path)}/`;
  const covering = all.filter(({ urlPrefix }) => location.startsWith(`${urlPrefix}/`));
  const longest = Math.max(...covering.map(({ urlPrefix }) => urlPrefix.length));
  return covering.filter(({ urlPrefix }) => urlPrefix.length === longest);
}

/**
 * Servers differ: some decode before they resolve, even twice, take `\` for `/`, drop blanks and control
 * characters, or end a segment at `;`, `?`, `#` or a zero byte.
 */
function mayClimb(path: string): boolean {
  let decoded = path;
  for (let round = 0; round < MOST_DECODINGS; round++) decoded = percentDecode(decoded);
  return /[/\\]\.\.(?:[/\\;?#]|$)/.test(decoded.replaceAll("\0", ";").replace(/[\p{Cc} ]/gu, ""));
}

/** The spellings of an escape that RFC 3986 calls equivalent become one. */
function canonicalPath(path: string): string {
  return path.replace(/%[0-9a-f]{2}/gi, (escaped) => {
    const character = percentDecode(escaped);
    return /[\w.~-]/.test(character) ? character : escaped.toUpperCase();
  });
}
