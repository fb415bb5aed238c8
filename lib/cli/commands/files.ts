import { type Command, InvalidArgumentError } from "commander";
import type { ApplyFlags } from "../apply/run-apply.ts";
import { apiCommand, examples } from "../connection.ts";
import { DATE_ORDERS, type DateOrder } from "../import/date-order.ts";
import type { ImportFlags } from "../import/run-import.ts";
import { collectList } from "../option-values.ts";

// The parsers and rules behind these commands load only when one of them runs.

const APPLY_HELP = `
The file:
  scope: billing            # names the triggers that this file owns
  policies:
    - tag: invoices
      throughput: { 1s: 5 }
  triggers:
    - customKey: nightly
      url: https://example.com/invoices
      scheduledAt: cron(0 2 * * *)
      tags: [invoices]
      headers:
        Authorization: Bearer \${CRON_SECRET}

\${NAME} comes from the environment, \${NAME:-text} has a default, and $\${ is a literal \${.
The file - is standard input.`;

const IMPORT_HELP = `
A row has url and scheduledAt, and may have method (default POST), headers, body, bodyBase64, tags,
customKey, title, timezone, runMissed, expiresAt, overlap and callbackUrl. A CSV file names them in a row of
headings, and may add header:NAME columns. Every row is checked before any is sent. After an interruption,
run the same command again: it goes on where it stopped.`;

function parseDateOrder(text: string): DateOrder {
  const order = DATE_ORDERS.find((name) => name === text.trim().toLowerCase());
  if (!order) throw new InvalidArgumentError("It must be dmy (day first) or mdy (month first).");
  return order;
}

function parseEncoding(text: string): string {
  try {
    return new TextDecoder(text).encoding;
  } catch {
    throw new InvalidArgumentError("It must name an encoding, such as windows-1252, shift_jis or utf-16le.");
  }
}

export function addApplyCommand(program: Command): void {
  apiCommand(
    program,
    "apply <file>",
    "Make policies, credentials and a scope's triggers match a YAML or JSON file",
  )
    .option("--dry-run", "check the file and show the plan, changing nothing")
    .option("--prune-policies", "also delete every policy of the project that the file doesn't list")
    .option("--allow-empty", "let an empty list of triggers cancel the whole scope")
    .addHelpText("after", `${APPLY_HELP}\n${examples("apply duecall.yaml --dry-run")}`)
    .action(async (path: string, flags: ApplyFlags) =>
      (await import("../apply/run-apply.ts")).runApply(path, flags),
    );
}

export function addImportCommand(program: Command): void {
  apiCommand(program, "import <file>", "Schedule each row of a CSV, JSON Lines or JSON file")
    .option(
      "--encoding <name>",
      "such as windows-1252 or shift_jis (default: UTF-8, or UTF-16 with a BOM)",
      parseEncoding,
    )
    .option("--timezone <zone>", "for rows that name no time zone (default: UTC)")
    .option("--run-missed", "send past rows at once, unless they say otherwise, instead of skipping them")
    .option("--date-order <order>", "dmy or mdy: how to read a date such as 03/04/2030", parseDateOrder)
    .option("--tag <tag>", "add a tag to every row, by which to find or cancel the import", collectList)
    .option("--dry-run", "check the file and show how its first rows are understood")
    .option("--again", "import the whole file as new, although it was imported before")
    .option("--resend", "send a batch again that got no answer more than a day ago")
    .addHelpText("after", `${IMPORT_HELP}\n${examples("import reminders.csv --timezone Europe/Paris")}`)
    .action(async (path: string, flags: ImportFlags) =>
      (await import("../import/run-import.ts")).runImport(path, flags),
    );
}
