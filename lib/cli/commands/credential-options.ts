import { type Command, Option } from "commander";
import type { CredentialChanges } from "../../../shared/contract/secrets.ts";
import { CREDENTIAL_KIND_LIST } from "../../../shared/rules/credential-kinds.ts";
import { badInput } from "../failure.ts";
import { collect } from "../option-values.ts";
import { parseHeader } from "./request-options.ts";

const joinedBy = (separator: string, name: string): string => name.replace(/[A-Z]/g, `${separator}$&`);

/** An option for each field of each type of credential. A secret may come from a variable, which keeps it out of `ps`. */
export function withValueOptions(command: Command): Command {
  command.option("-H, --header <header>", '"Name: value"; may be repeated', collect);
  for (const [, { label, fields = {} }] of CREDENTIAL_KIND_LIST) {
    for (const [name, { description, isSecret }] of Object.entries(fields)) {
      const option = new Option(`--${joinedBy("-", name).toLowerCase()} <text>`, description).helpGroup(
        `${label}:`,
      );
      command.addOption(isSecret ? option.env(`DUECALL_${joinedBy("_", name).toUpperCase()}`) : option);
    }
  }
  return command;
}

function headersIn(lines: string[]): Record<string, string> {
  const headers = Object.fromEntries(lines.map(parseHeader));
  if (Object.keys(headers).length < lines.length) throw badInput("--header names a header twice.");
  return headers;
}

/** The options that were typed choose the type. Variables do only if there are none. */
export function valuesIn(command: Command): CredentialChanges {
  const kindsFrom = (source: string): typeof CREDENTIAL_KIND_LIST =>
    CREDENTIAL_KIND_LIST.filter(([, { fields }]) =>
      (fields ? Object.keys(fields) : ["header"]).some(
        (name) => command.getOptionValueSource(name) === source,
      ),
    );
  const typed = kindsFrom("cli");
  const [chosen, other] = typed.length > 0 || command.name() === "set" ? typed : kindsFrom("env");
  if (!chosen || other)
    throw badInput("Pass --header, or the options of one other type of credential; see --help.");
  const [type, { fields }] = chosen;
  const flags = command.opts();
  if (!fields) return { [type]: headersIn(flags.header) };
  return { [type]: Object.fromEntries(Object.keys(fields).map((name) => [name, flags[name]])) };
}
