import { quote, refuseField } from "./refusal.ts";

export const MAX_TAGS = 10;
export const TAG_FORMAT = "1 to 64 characters of A-Z a-z 0-9 _ . : @ / -";

const TAG = /^[\w.:@/-]{1,64}$/;

export function isTag(text: string): boolean {
  return TAG.test(text);
}

/** A trigger's tags in the order given, without spaces around them, empty entries or repeats. */
export function parseTags(tags: string[], fieldName: string): string[] {
  const distinct = [...new Set(tags.map((tag) => tag.trim()))].filter((tag) => tag !== "");
  if (distinct.length > MAX_TAGS)
    refuseField(fieldName, `can have at most ${MAX_TAGS} tags; got ${distinct.length}`);
  const invalid = distinct.find((tag) => !isTag(tag));
  if (invalid !== undefined)
    refuseField(fieldName, `has an invalid tag ${quote(invalid)}: a tag is ${TAG_FORMAT}`);
  return distinct;
}

/** What a pattern such as `customer:*` asks tags to start with; undefined for an exact tag. */
export function patternPrefix(policyTag: string): string | undefined {
  return policyTag.endsWith("*") ? policyTag.slice(0, -1) : undefined;
}

export function isTagOrPattern(text: string): boolean {
  return text === "*" || isTag(patternPrefix(text) ?? text);
}
