import { type Command, Option } from "commander";
import type { TriggerChange, TriggerUpdate } from "../../client/index.ts";
import { connect, examples } from "../connection.ts";
import { badInput } from "../failure.ts";
import { collect, collectList, once } from "../option-values.ts";
import { print, printJson } from "../output/terminal.ts";
import { toSecond } from "../output/views.ts";
import { type ChangeFlags, changeCommand, changeMany, checkedFilter } from "./change-command.ts";
import { fieldChangesOf, meansNone, withFieldOptions } from "./field-options.ts";
import { type BodyFlags, bodyOf, parseHeader } from "./request-options.ts";

interface EditFlags extends ChangeFlags, BodyFlags {
  setUrl?: string;
  setTags?: string[];
  header?: string[];
  removeHeader?: string[];
  setOrigin?: string;
  shift?: string;
  at?: string;
  method?: string;
}

const hasAny = (fields: object): boolean => Object.values(fields).some((value) => value !== undefined);

function requestChangeOf({
  setUrl,
  setTags,
  header = [],
  removeHeader = [],
}: EditFlags): NonNullable<TriggerUpdate["set"]> {
  const headers = [...removeHeader.map((name) => [name.trim(), null]), ...header.map(parseHeader)];
  return {
    url: setUrl,
    tags: meansNone(setTags?.join()) ? [] : setTags,
    headers: headers.length > 0 ? Object.fromEntries(headers) : undefined,
  };
}

async function ownChangeOf(flags: EditFlags): Promise<TriggerChange> {
  return { scheduledAt: flags.at, method: flags.method, body: await bodyOf(flags), ...fieldChangesOf(flags) };
}

async function edit(id: string | undefined, flags: EditFlags): Promise<void> {
  const filter = checkedFilter(id, flags);
  const { setOrigin: origin, shift } = flags;
  const [request, own] = [requestChangeOf(flags), await ownChangeOf(flags)];
  if (![request, own, { origin, shift }].some(hasAny))
    throw badInput("Say what to change, such as --set-url or --at.");
  const { triggers } = connect(flags);
  if (id === undefined) {
    if (hasAny(own))
      throw badInput(
        "With filters, only the URL, origin, headers and tags can be changed, or the time by --shift.",
      );
    const set = { ...request, origin };
    if (shift !== undefined && hasAny(set)) throw badInput("--shift cannot be combined with other changes.");
    const update = shift === undefined ? { set } : { shift };
    return changeMany((options) => triggers.updateMany(filter, update, options), ["edit", "Edited"], flags);
  }
  if (hasAny({ origin, shift }))
    throw badInput("--set-origin and --shift go with filters. For one trigger, use --set-url or --at.");
  const trigger = await triggers.update(id, { ...request, ...own });
  if (flags.json) printJson(trigger);
  else if (trigger.nextAttemptAt) print(`Edited ${id}, due at ${toSecond(trigger.nextAttemptAt)}`);
  else print(`Edited ${id}, which is ${trigger.status}`);
}

export function addEditCommand(program: Command): void {
  const command = changeCommand(
    program,
    "edit",
    "Change some fields of one trigger, or of all that match filters",
  )
    .option("--set-url <url>", "the target; another origin needs an admin key", once)
    .option("--set-tags <tags>", "replaces the tags; comma-separated, or none", collectList)
    .option("-H, --header <header>", '"Name: value"; may be repeated, and other headers stay', collect)
    .option("--remove-header <name>", "may be repeated", collect)
    .optionsGroup("With filters:")
    .option("--set-origin <origin>", "replaces each URL's scheme, host and port (admin key)", once)
    .option("--shift <duration>", "moves pending triggers, such as by 1h or -2d", once)
    .optionsGroup("With an id (none removes a value):")
    .option("--at <time>", "a time, or a cron for a recurring trigger", once)
    .option("-X, --method <method>")
    .option("-d, --data <text>", "the body", once)
    .addOption(
      new Option("--data-file <path>", "the body's bytes, from a file or - for stdin").conflicts("data"),
    );
  withFieldOptions(command)
    .addHelpText(
      "after",
      examples(
        'edit TRIGGER_ID --at "now | add 2d"',
        "edit --tag customer:812 --status pending --set-origin https://new.example.com",
        "edit --tag newsletter --shift 1h",
      ),
    )
    .action(edit);
}
