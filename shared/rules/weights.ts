import { limitsOf, type PolicyIndex } from "./policy-resolution.ts";
import { quote, refuseField } from "./refusal.ts";

export const MAX_WEIGHT = 1_000_000_000;

/** Sorted by tag. A list, since a tag may have a name that every object has. */
export type Weights = [tag: string, weight: number][];

/** Undefined if there are none. */
export function checkWeights(given: Weights, tags: string[], fieldName: string): Weights | undefined {
  const byTag = new Map<string, number>();
  for (const [written, weight] of given) {
    const tag = written.trim();
    if (!tags.includes(tag))
      refuseField(fieldName, `names ${quote(tag)}, which is not one of the trigger's tags`);
    if (byTag.has(tag)) refuseField(fieldName, `names ${quote(tag)} twice`);
    if (!Number.isInteger(weight) || weight < 1 || weight > MAX_WEIGHT)
      refuseField(fieldName, `must give ${quote(tag)} a whole number from 1 to ${MAX_WEIGHT}`);
    byTag.set(tag, weight);
  }
  return byTag.size > 0 ? [...byTag].sort(([a], [b]) => (a < b ? -1 : 1)) : undefined;
}

/** From text such as `llm-tokens=4000, images=2`, as an item has them. */
export function weightsFromText(text: string, fieldName: string): Record<string, number> {
  const given = text
    .split(",")
    .filter((entry) => entry.trim() !== "")
    .map((entry): Weights[number] => {
      const [, tag = "", digits] = /^([^=]*)=\s*(\d+)\s*$/.exec(entry) ?? [];
      if (digits === undefined)
        refuseField(
          fieldName,
          `must list tags with whole numbers, as in llm-tokens=4000; got ${quote(entry.trim())}`,
        );
      return [tag.trim(), Number(digits)];
    });
  const tags = given.map(([tag]) => tag);
  return Object.fromEntries(checkWeights(given, tags, fieldName) ?? []);
}

export function weightsAsText(weights: Record<string, number>): string {
  return Object.entries(weights)
    .map(([tag, weight]) => `${tag}=${weight}`)
    .join(", ");
}

/** A rate of 0 stops a tag for a while, and says nothing of what its windows will hold. */
export function refuseTooHeavy(index: PolicyIndex, weights: Weights, fieldName: string): void {
  for (const [tag, weight] of weights) {
    const window = limitsOf(index, tag)?.windows.find(({ limit }) => limit > 0 && limit < weight);
    if (window)
      refuseField(
        fieldName,
        `gives ${quote(tag)} ${weight}, but its window ${window.name} holds only ${window.limit}`,
      );
  }
}
