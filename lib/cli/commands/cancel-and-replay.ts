import type { Command } from "commander";
import { connect, examples } from "../connection.ts";
import { badInput } from "../failure.ts";
import { print, printJson } from "../output/terminal.ts";
import {
  type ChangeFlags,
  changeCommand,
  changeMany,
  checkedFilter,
  hasFilterOptions,
  printCount,
} from "./change-command.ts";

async function cancel(id: string | undefined, flags: ChangeFlags): Promise<void> {
  const filter = checkedFilter(id, flags);
  const duecall = connect(flags);
  const isByKeyAlone = Object.keys(filter).length === 1 && !hasFilterOptions(flags);
  if (id !== undefined) {
    const trigger = await duecall.triggers.cancel(id);
    if (flags.json) printJson(trigger);
    else print(`Cancelled ${id}`);
  } else if (filter.customKey !== undefined && isByKeyAlone) {
    // A filter may miss a trigger made a moment ago; /cancel never does.
    await duecall.cancel({ customKey: filter.customKey });
    printCount({ count: 1 }, ["cancel", "Cancelled"], flags);
  } else {
    await changeMany(
      (options) => duecall.triggers.cancelMany(filter, options),
      ["cancel", "Cancelled"],
      flags,
    );
  }
}

function actionThat(
  verb: "replay" | "dismiss",
  pastTense: string,
): (id: string | undefined, flags: ChangeFlags) => Promise<void> {
  return async (id, flags) => {
    const filter = checkedFilter(id, flags);
    const { triggers } = connect(flags);
    if (id === undefined)
      return changeMany((options) => triggers[`${verb}Many`](filter, options), [verb, pastTense], flags);
    const trigger = await triggers[verb](id);
    if (flags.json) printJson(trigger);
    else print(`${pastTense} ${id}`);
  };
}

async function erase(id: string | undefined, flags: ChangeFlags & { yes?: boolean }): Promise<void> {
  const filter = checkedFilter(id, flags);
  const { triggers } = connect(flags);
  if (id === undefined) {
    if (!flags.yes && !flags.dryRun)
      throw badInput(
        "Erasing cannot be undone. Count the matches with --dry-run, then add --yes and the --as-of that it prints.",
      );
    return changeMany((options) => triggers.eraseMany(filter, options), ["erase", "Erased"], flags);
  }
  await triggers.erase(id);
  if (flags.json) printJson({ ok: true });
  else print(`Erased ${id}`);
}

export function addCancelCommand(program: Command): void {
  changeCommand(program, "cancel", "Cancel one trigger, or all that match filters")
    .addHelpText("after", examples("cancel --key reminder-42", "cancel --tag newsletter --dry-run"))
    .action(cancel);
}

export function addReplayCommand(program: Command): void {
  changeCommand(
    program,
    "replay",
    "Send finished, skipped or retrying triggers now; by filter, successes need --outcome succeeded",
  )
    .addHelpText("after", examples("replay TRIGGER_ID", "replay --tag billing --outcome failed --dry-run"))
    .action(actionThat("replay", "Replayed"));
}

export function addDismissCommand(program: Command): void {
  changeCommand(program, "dismiss", "Take dead letters out of the lists and replays of dead letters")
    .addHelpText("after", examples("dismiss TRIGGER_ID", "dismiss --tag customer:812 --dry-run"))
    .action(actionThat("dismiss", "Dismissed"));
}

export function addEraseCommand(program: Command): void {
  changeCommand(program, "erase", "Cancel triggers and remove all that is stored of them (admin key)")
    .option("-y, --yes", "needed to erase by filters")
    .addHelpText(
      "after",
      examples("erase TRIGGER_ID", "erase --tag customer:812 --dry-run", "erase --tag customer:812 --yes"),
    )
    .action(erase);
}
