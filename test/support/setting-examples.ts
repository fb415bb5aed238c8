import { expect } from "vitest";
import { SHOWN_SETTING_LIST } from "../../shared/rules/trigger-fields.ts";

/** Each setting that replies show, with a value other than its default, and a trigger that it suits. */
export const SETTING_EXAMPLES = SHOWN_SETTING_LIST.map(([name, field]) => {
  const text = field.example ?? field.choices?.findLast((word) => word !== field.default) ?? "true";
  const value = field.fromText(text, name);
  return {
    name,
    field,
    text,
    value,
    shown: field.fromStored ? expect.stringMatching(/^\d{4}-.*Z$/) : value,
    // A recurring trigger always has a start.
    unset: name === "startsAt" ? expect.not.stringContaining(text) : (field.default ?? null),
    scheduledAt: field.needs === "recurring" ? "cron(0 9 * * *)" : "now | add 1m",
  };
});

/** What replies show of a one-shot trigger with a custom key and no settings. */
export const UNSET_SETTINGS = Object.fromEntries(
  SHOWN_SETTING_LIST.map(([name, field]) => [
    name,
    field.needs === "recurring" ? null : (field.default ?? null),
  ]),
);
