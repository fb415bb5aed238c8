import type { Trigger } from "../../../../shared/contract/replies.ts";
import { FIELD_LIST, type FieldName, type TriggerField } from "../../../../shared/rules/trigger-fields.ts";

/** These have controls of their own, or none. Every other field of the table is typed and shown as its text. */
const OWN_CONTROLS = ["url", "scheduledAt", "triggerId", "timezone", "runMissed", "overlap"] as const;

export type TextName = Exclude<FieldName, (typeof OWN_CONTROLS)[number]>;
export type TextEntry = [TextName, TriggerField];
/** Empty where a field is not set. */
export type FieldTexts = Record<TextName, string>;

export const TEXT_FIELDS = FIELD_LIST.filter(
  ([name]) => !OWN_CONTROLS.some((own) => own === name),
) as TextEntry[];

/** Without a trigger, all are empty. */
export function textsOf(trigger?: Trigger): FieldTexts {
  const values: Record<string, unknown> = {
    ...trigger,
    expiresAt: trigger?.cronExpiresAt ?? trigger?.expiresAt,
  };
  const texts = TEXT_FIELDS.map(([name, field]) => {
    const value = values[name] ?? field.default;
    return [name, value === field.default ? "" : field.toText(value)];
  });
  return Object.fromEntries(texts);
}

export function fieldsThatApply(texts: FieldTexts, isRecurring: boolean): TextEntry[] {
  const has = { recurring: isRecurring, customKey: texts.customKey.trim() !== "" };
  return TEXT_FIELDS.filter(([, { needs }]) => needs === undefined || has[needs]);
}

/** As the API takes them. An empty one is `whenEmpty`. */
export function valuesOf(texts: FieldTexts, fields: TextEntry[], whenEmpty: null | undefined): object {
  const values = fields.map(([name, field]) => {
    const text = texts[name].trim();
    return [name, text === "" ? whenEmpty : field.fromText(text, name)];
  });
  return Object.fromEntries(values);
}
