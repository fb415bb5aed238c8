/** The ways in which a server may write a secret that it repeats. */

/** No way of escaping text changes these characters, so the runs are found however the rest was written. */
const UNESCAPED_RUN = /[A-Za-z0-9]{8,}/g;

/** As `customer` in `https://customer.example.com`: a part of a secret that tells nothing, and stands in many texts. */
const ORDINARY_WORD = /^[A-Za-z][a-z]{1,14}$/;

const SHORTEST_IN_BASE64 = 8;

const HTML_NAMES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

const hexOf = (character: string): string => character.charCodeAt(0).toString(16);

function inJson(secret: string): string[] {
  const plain = JSON.stringify(secret).slice(1, -1);
  const escaping = (characters: RegExp): string =>
    plain.replace(characters, (character) => `\\u${hexOf(character).padStart(4, "0")}`);
  return [plain, plain.replaceAll("/", "\\/"), escaping(/[^ -~]/g), escaping(/[&<>]/g)];
}

function inUrl(secret: string): string[] {
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  // Through bytes, because `encodeURIComponent` refuses half a surrogate pair.
  const escaped = encodeURIComponent(Buffer.from(secret).toString());
  const inLowerCase = escaped.replace(/%../g, (code) => code.toLowerCase());
  return [escaped, inLowerCase, inForm, escaped.replaceAll("%2F", "/"), encodeURIComponent(escaped)];
}

function inHtml(secret: string): string[] {
  const named = secret.replace(/[&<>"]/g, (character) => HTML_NAMES[character] ?? character);
  const hexadecimal = named.replace(/['/=]/g, (character) => `&#x${hexOf(character).toUpperCase()};`);
  return [named, named.replaceAll("'", "&#39;"), named.replaceAll("'", "&#x27;"), hexadecimal];
}

/** By itself, and the characters that it alone decides at each of its three positions in a longer text. */
function inBase64(secret: string): string[] {
  const bytes = Buffer.from(secret);
  if (bytes.length < SHORTEST_IN_BASE64) return [];
  const parts = [0, 1, 2].map((skipped) =>
    bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3)),
  );
  return [bytes, ...parts].flatMap((part) => [part.toString("base64"), part.toString("base64url")]);
}

export function spellingsOf(secret: string): string[] {
  const runs = (secret.match(UNESCAPED_RUN) ?? []).filter((run) => !ORDINARY_WORD.test(run));
  const isUnescapable = /^[A-Za-z0-9]+$/.test(secret);
  const escaped = isUnescapable ? [] : [...inJson(secret), ...inUrl(secret), ...inHtml(secret)];
  return [secret, ...escaped, ...runs, ...inBase64(secret)];
}
