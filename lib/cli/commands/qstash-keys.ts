import type { Command } from "commander";
import type { QStashKeys } from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect } from "../connection.ts";
import { badInput } from "../failure.ts";
import { print, printJson } from "../output/terminal.ts";

const VARIABLES = { current: "QSTASH_CURRENT_SIGNING_KEY", next: "QSTASH_NEXT_SIGNING_KEY" };

function printKeys(keys: QStashKeys, { json }: ApiFlags): void {
  if (json) printJson(keys);
  else for (const name of ["current", "next"] as const) print(`${VARIABLES[name]}=${keys[name]}`);
}

/** Not from arguments, which stay in the shell's history. */
function keyIn(variable: string): string {
  const key = process.env[variable];
  if (!key) throw badInput(`Set ${variable} to the key that your program has`);
  return key;
}

export function addQStashKeysCommand(program: Command): void {
  const keys = program.command("qstash-keys").description("Show or set the keys that sign QStash's messages");

  apiCommand(keys, "show", "Show them as variables").action(async (flags: ApiFlags) =>
    printKeys(await connect(flags).qstashKeys.get(), flags),
  );

  apiCommand(keys, "set", `Take over those in ${VARIABLES.current} and ${VARIABLES.next}`).action(
    async (flags: ApiFlags) => {
      await connect(flags).qstashKeys.put({ current: keyIn(VARIABLES.current), next: keyIn(VARIABLES.next) });
      if (flags.json) printJson({ ok: true });
      else print("Messages are now signed with your program's keys.");
    },
  );
}
