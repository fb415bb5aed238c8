import { type Command, Option } from "commander";
import {
  byField,
  FIELD_LIST,
  type FieldName,
  type FieldValues,
  type TriggerField,
} from "../../../shared/rules/trigger-fields.ts";
import { collectList, once } from "../option-values.ts";

/** These have shorter options, which `schedule` and `edit` name in their own ways. */
const OWN_OPTIONS = ["url", "scheduledAt", "tags", "customKey", "triggerId"] as const satisfies FieldName[];
type OptionValues = Partial<Omit<FieldValues, (typeof OWN_OPTIONS)[number]>>;

const FIELDS = FIELD_LIST.filter(([name]) => !OWN_OPTIONS.some((own) => own === name));

const flagOf = ({ header }: TriggerField): string => header.replace(/^ttr-/, "--");

/** An option for each of a trigger's fields, named after its header. */
export function withFieldOptions(command: Command): Command {
  for (const [, field] of FIELDS) {
    const { placeholder, description, example, choices, isList } = field;
    const hint = choices ? ` One of ${choices.join(", ")}.` : example ? ` For example \`${example}\`.` : "";
    const help = (description + hint).replaceAll("`", '"');
    if (!placeholder) command.option(flagOf(field), help).option(flagOf(field).replace("--", "--no-"));
    else if (isList) command.option(`${flagOf(field)} <${placeholder}>`, help, collectList);
    else command.option(`${flagOf(field)} <${placeholder}>`, help, once);
  }
  return command;
}

function textOf(flags: object, field: TriggerField): string | undefined {
  return Reflect.get(flags, new Option(flagOf(field)).attributeName())?.toString();
}

export function fieldsOf(flags: object): OptionValues {
  return byField(FIELDS, (field) => {
    const text = textOf(flags, field);
    return text === undefined ? undefined : field.fromText(text, flagOf(field));
  });
}

export const meansNone = (text: string | undefined): boolean => text?.trim().toLowerCase() === "none";

/** For an edit, where `none` removes a value. */
export function fieldChangesOf(flags: object): { [Name in keyof OptionValues]: OptionValues[Name] | null } {
  return byField(FIELDS, (field) => {
    const text = textOf(flags, field);
    if (text === undefined) return undefined;
    return meansNone(text) ? null : field.fromText(text, flagOf(field));
  });
}
