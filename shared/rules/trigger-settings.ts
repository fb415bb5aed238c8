import { refuseField } from "./refusal.ts";
import { resolveTime, type Timing } from "./timing.ts";
import {
  byField,
  FIELD_LIST,
  type FieldName,
  type FieldValues,
  SETTING_LIST,
  type Settings,
  SHOWN_SETTING_LIST,
  type ShownSettingName,
  type TriggerField,
} from "./trigger-fields.ts";
import type { TriggerInput } from "./trigger-input.ts";

/** How the table's fields go from a call to the store, and from there to a reply. */

/** Null stands for no value. */
export type GivenFields = { [Name in FieldName]?: FieldValues[Name] | null };

export type ShownSettings = { [Name in ShownSettingName]: FieldValues[Name] | null };

/** What a field can need of its trigger. */
interface Bearer {
  kind: string;
  customKey?: string;
}

const NEEDS = {
  customKey: { isMet: ({ customKey }: Bearer) => customKey !== undefined, fault: "needs a custom key" },
  recurring: {
    isMet: ({ kind }: Bearer) => kind === "recurring",
    fault: "is only for a cron, a rate or a rule, not for a single time",
  },
};

const suits = ({ needs }: TriggerField, bearer: Bearer): boolean => !needs || NEEDS[needs].isMet(bearer);

/** Checks each field by itself. One that is blank, or has its default, becomes null. */
export function checkedFields<Given extends GivenFields>(
  given: Given,
  nameOf: (field: FieldName) => string,
  checkUrl: (url: string, name: string) => string,
): { [Name in keyof Given & FieldName]?: FieldValues[Name] | null } {
  return byField(FIELD_LIST, (field, name) => {
    const value = given[name];
    if (value === undefined) return undefined;
    if (value === null || value === "" || value === field.default) return null;
    return field.check ? field.check(value, nameOf(name), checkUrl) : value;
  });
}

/** The settings among checked fields, as they are stored at `now`. Refuses any field that does not suit the trigger. */
export function settingsOf(
  given: { [Name in FieldName]?: unknown },
  trigger: Bearer & { timezone?: string },
  now: number,
  nameOf: (field: FieldName) => string,
): Settings {
  if (given.latestAt && trigger.kind === "recurring")
    refuseField(nameOf("latestAt"), "is only for a single time, not for a recurring trigger");
  return byField(FIELD_LIST, (field, name) => {
    const value = given[name] ?? undefined;
    if (value === undefined) return undefined;
    if (field.needs && !suits(field, trigger)) refuseField(nameOf(name), NEEDS[field.needs].fault);
    if (field.edit === "own") return undefined;
    return field.toStored?.(value, (time) => resolveTime(time, trigger.timezone, now, nameOf(name))) ?? value;
  });
}

export function settingsOfInput(input: TriggerInput, { kind, timezone }: Timing, now: number): Settings {
  return settingsOf(input, { kind, timezone, customKey: input.customKey }, now, input.nameOf);
}

/** After an edit by `/schedule`, `/bulk` or `/declare`. */
export function editedSettings(stored: Settings, given: Settings): Settings {
  return byField(SETTING_LIST, ({ edit }, name) => {
    if (edit === "replaces") return given[name];
    return edit === "keeps" ? (given[name] ?? stored[name]) : (stored[name] ?? given[name]);
  });
}

/** After a `PATCH` with these checked fields. */
export function patchedDefinition<Definition extends Settings & { timezone?: string }>(
  definition: Definition,
  patch: { [Name in FieldName]?: unknown },
  trigger: Bearer,
  now: number,
): Definition {
  const given = settingsOf(patch, { ...trigger, timezone: definition.timezone }, now, String);
  const named = SETTING_LIST.filter(([name]) => patch[name] !== undefined);
  return { ...definition, ...Object.fromEntries(named.map(([name]) => [name, given[name]])) };
}

export function shownSettings(stored: Settings, trigger: Bearer): ShownSettings {
  return byField(SHOWN_SETTING_LIST, (field, name) => {
    const value = stored[name];
    if (!suits(field, trigger)) return null;
    return value === undefined ? (field.default ?? null) : (field.fromStored?.(value) ?? value);
  });
}

/** For people: those of a reply's settings that are set. */
export function settingsAsText(shown: ShownSettings): [label: string, text: string][] {
  return SHOWN_SETTING_LIST.flatMap(([name, field]) => {
    const value = shown[name];
    return value === null || value === field.default ? [] : [[field.label, field.toText(value)]];
  });
}
