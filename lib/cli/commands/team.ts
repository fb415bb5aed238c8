import type { Command } from "commander";
import { AuditEntrySchema } from "../../../shared/contract/audit.ts";
import { seconds } from "../../../shared/rules/field-kinds.ts";
import type { AuditEntry, AuditFilter } from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { once } from "../option-values.ts";
import { type ListFlags, pageOptions, printList, withListOptions } from "../output/list.ts";
import { type Columns, printFields } from "../output/table.ts";
import { printJson } from "../output/terminal.ts";
import { toSecond } from "../output/views.ts";

function describeChanges({ changes, unconfirmed }: AuditEntry): string {
  const each = Object.entries(changes).map(
    ([field, { from, to }]) =>
      `${field}: ${from === null ? "" : `${JSON.stringify(from)} -> `}${JSON.stringify(to)}`,
  );
  return [...(unconfirmed ? ["(unconfirmed)"] : []), ...each].join(", ");
}

export const AUDIT_COLUMNS: Columns<AuditEntry> = {
  AT: ({ at }) => toSecond(at),
  BY: ({ keyName }) => keyName,
  ACTION: ({ action }) => action,
  SUBJECT: ({ subject }) => subject,
  CHANGES: (entry) => describeChanges(entry) || null,
};

export function addAuditCommand(program: Command): void {
  withListOptions(apiCommand(program, "audit", "List who changed what. Needs an admin key"))
    .option("--action <action>", "such as policy.update or triggers.erase", once)
    .option("--subject <subject>", "such as a policy's tag or a trigger's id", once)
    .option("--key-id <id>", "made with this API key", once)
    .option("--since <time>", 'at or after, such as "now | add -1d"', once)
    .option("--until <time>", "at or before", once)
    .addHelpText("after", examples("audit --subject emails", "audit --action pause.delete"))
    .action((flags: ApiFlags & ListFlags & AuditFilter) => {
      const { action, subject, keyId, since, until } = flags;
      const entries = connect(flags).audit.list({ action, subject, keyId, since, until }, pageOptions(flags));
      return printList(
        "entries",
        entries,
        AUDIT_COLUMNS,
        flags,
        Object.keys(AuditEntrySchema.entries) as (keyof AuditEntry)[],
      );
    });
}

export function addPortalKeyCommand(program: Command): void {
  apiCommand(program, "portal-key <tag>", "Create a key and a page that show a customer one tag's deliveries")
    .option("--expires-in <length>", "such as 15m or 7d (default: 1h)", once)
    .option("--may-replay", "let the customer replay them")
    .action(async (tag: string, flags: ApiFlags & { expiresIn?: string; mayReplay?: boolean }) => {
      const { expiresIn, mayReplay } = flags;
      const expiresInSeconds =
        expiresIn === undefined ? undefined : seconds(1, Infinity).fromText(expiresIn, "--expires-in");
      const created = await connect(flags).portalKeys.create({ tag, expiresInSeconds, mayReplay });
      if (flags.json) printJson(created);
      else
        printFields({ Page: created.url, "API key": created.apiKey, Expires: toSecond(created.expiresAt) });
    });
}
