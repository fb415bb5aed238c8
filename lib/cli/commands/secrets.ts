import type { Command } from "commander";
import { CREDENTIAL_KINDS } from "../../../shared/rules/credential-kinds.ts";
import type { Credential, Duecall, Listing, NewCredential, SigningSecret } from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { badInput } from "../failure.ts";
import { once } from "../option-values.ts";
import { printList } from "../output/list.ts";
import { type Columns, printTable } from "../output/table.ts";
import { print, printJson } from "../output/terminal.ts";
import { toSecond } from "../output/views.ts";
import { valuesIn, withValueOptions } from "./credential-options.ts";
import { printShownOnce } from "./credentials.ts";

type TagFlags = ApiFlags & { tag?: string };

const CREDENTIAL_COLUMNS: Columns<Credential> = {
  ID: ({ id }) => id,
  TAG: ({ tag }) => tag ?? "-",
  ADDS: ({ type, headerNames }) =>
    type === "headers" ? headerNames.join(", ") : CREDENTIAL_KINDS[type].label,
  CHANGED: ({ updatedAt }) => (updatedAt ? toSecond(updatedAt) : "-"),
  "URL PREFIX": ({ urlPrefix }) => urlPrefix,
};

const SECRET_COLUMNS: Columns<SigningSecret> = {
  ID: ({ id }) => id,
  CREATED: ({ createdAt }) => toSecond(createdAt),
  TAG: ({ tag }) => tag ?? "-",
  "URL PREFIX": ({ urlPrefix }) => urlPrefix ?? "-",
};

const CREDENTIAL_EXAMPLES = examples(
  'credential set https://api.example.com -H "Authorization: Bearer $TOKEN"',
  "credential set https://api.example.com --token-url https://login.example.com/token --client-id duecall",
);

function addListAndDelete<Row>(
  parent: Command,
  noun: string,
  columns: Columns<Row>,
  groupOf: (duecall: Duecall) => {
    list(options: { tag?: string }): Listing<Row>;
    delete(id: string): Promise<void>;
  },
): void {
  apiCommand(parent, "list", `List the project's ${noun}s`)
    .option("--tag <tag>", "only those of this tag", once)
    .action((flags: TagFlags) =>
      printList(`${noun}s`, groupOf(connect(flags)).list({ tag: flags.tag }), columns, flags),
    );
  apiCommand(parent, "delete <id>", `Delete a ${noun}`).action(async (id: string, flags: ApiFlags) => {
    await groupOf(connect(flags)).delete(id);
    if (flags.json) printJson({ ok: true });
    else print(`Deleted ${id}`);
  });
}

function printCredential(credential: Credential, { json }: ApiFlags): void {
  if (json) printJson(credential);
  else printTable(CREDENTIAL_COLUMNS, [credential]);
}

export function addCredentialCommand(program: Command): void {
  const credential = program
    .command("credential")
    .description("Set, edit, list and delete credentials for targets");

  withValueOptions(
    apiCommand(credential, "set <url-prefix>", "Add a credential to requests under a URL prefix"),
  )
    .option("--tag <tag>", "only for triggers with this tag", once)
    .addHelpText("after", CREDENTIAL_EXAMPLES)
    .action(async (urlPrefix: string, flags: TagFlags, command: Command) => {
      // The API checks that the values are whole.
      const whole = { urlPrefix, tag: flags.tag, ...valuesIn(command) } as NewCredential;
      printCredential(await connect(flags).credentials.put(whole), flags);
    });

  withValueOptions(
    apiCommand(credential, "edit <id>", "Change some of a credential's values, and keep the rest"),
  ).action(async (id: string, flags: ApiFlags, command: Command) =>
    printCredential(await connect(flags).credentials.update(id, valuesIn(command)), flags),
  );

  addListAndDelete(credential, "credential", CREDENTIAL_COLUMNS, (duecall) => duecall.credentials);
}

export function addSigningSecretCommand(program: Command): void {
  const secret = program.command("signing-secret").description("Create, list and delete signing secrets");

  apiCommand(secret, "create [url-prefix]", "Sign every request under a URL prefix, or with a tag")
    .option("--tag <tag>", "sign the triggers with this tag, at any URL", once)
    .option("--secret <secret>", "use an existing whsec_ secret instead of making one")
    .action(async (urlPrefix: string | undefined, flags: TagFlags & { secret?: string }) => {
      const { tag, secret: given } = flags;
      if ((urlPrefix === undefined) === (tag === undefined))
        throw badInput("Give either a URL prefix or --tag.");
      const created = await connect(flags).signingSecrets.create({ urlPrefix, tag, secret: given });
      if (flags.json) printJson(created);
      else if (given) printTable(SECRET_COLUMNS, [created.signingSecret]);
      else printShownOnce({ ID: created.signingSecret.id, Secret: created.secret });
    });

  addListAndDelete(secret, "signing secret", SECRET_COLUMNS, (duecall) => duecall.signingSecrets);
}
