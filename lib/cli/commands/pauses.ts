import type { Command } from "commander";
import { policyCovers } from "../../../shared/rules/policy-resolution.ts";
import type { Pause } from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { badInput, Failure } from "../failure.ts";
import { once } from "../option-values.ts";
import { printList } from "../output/list.ts";
import type { Columns } from "../output/table.ts";
import { print, printJson } from "../output/terminal.ts";
import { toSecond } from "../output/views.ts";

interface PauseFlags extends ApiFlags {
  all?: boolean;
  until?: string;
  note?: string;
}

const nameOf = (tag: string | null): string => tag ?? "the whole project";

const PAUSE_COLUMNS: Columns<Pause> = {
  PAUSED: (pause) => nameOf(pause.tag),
  SINCE: (pause) => toSecond(pause.createdAt),
  UNTIL: (pause) => toSecond(pause.until),
  WAITING: (pause) => pause.waiting,
  NOTE: (pause) => pause.note,
};

/** An unset shell variable must not stop a project, so that takes a flag. */
function chosenTag(tag: string | undefined, { all = false }: PauseFlags): string | null {
  if (all === (tag !== undefined))
    throw badInput("Give a tag or a pattern, or else --all for the whole project.");
  return tag?.trim() ?? null;
}

async function pause(given: string | undefined, flags: PauseFlags): Promise<void> {
  const tag = chosenTag(given, flags);
  const paused = await connect(flags).pauses.put({ tag, until: flags.until, note: flags.note });
  if (flags.json) printJson(paused);
  else print(`Paused ${nameOf(tag)}${paused.until ? ` until ${toSecond(paused.until)}` : ""}`);
}

async function resume(given: string | undefined, flags: PauseFlags): Promise<void> {
  const tag = chosenTag(given, flags);
  const { pauses } = connect(flags);
  const all: Pause[] = [];
  for await (const each of pauses.list()) all.push(each);
  const own = all.find((each) => each.tag === tag);
  const covering = all
    .filter((each) => each !== own && (tag === null || each.tag === null || policyCovers(each.tag, tag)))
    .map((each) => nameOf(each.tag));
  const remaining = covering.length > 0 ? ` Still paused: ${covering.join(", ")}.` : "";
  if (!own) throw new Failure("notFound", `There is no pause of ${nameOf(tag)}.${remaining}`);
  await pauses.delete(own.id);
  if (flags.json) printJson(own);
  else print(`Ended the pause of ${nameOf(tag)}.${remaining}`);
}

async function release(tag: string, flags: ApiFlags): Promise<void> {
  const { tags } = connect(flags);
  const { hold } = await tags.get(tag);
  await tags.releaseHold(tag);
  if (flags.json) printJson({ tag, hold });
  else print(hold ? `Released ${tag}` : `${tag} was not held`);
}

export function addPauseCommands(program: Command): void {
  apiCommand(program, "pause [tag]", "Start no attempt for a tag, a pattern or the whole project")
    .option("--all", "the whole project, triggers with no tag included")
    .option("--until <time>", 'when it ends by itself, such as "now | add 1h"', once)
    .option("--note <text>", "why, for whoever finds it", once)
    .addHelpText(
      "after",
      examples('pause "customer:*" --note "Incident 12"', 'pause --all --until "now | add 30m"'),
    )
    .action(pause);
  apiCommand(program, "resume [tag]", "End a pause; its backlog leaves under its limits")
    .option("--all", "end the pause of the whole project, and leave those of tags")
    .action(resume);
  apiCommand(program, "pauses", "List the pauses").action((flags: ApiFlags) =>
    printList("pauses", connect(flags).pauses.list(), PAUSE_COLUMNS, flags),
  );
  apiCommand(program, "release <tag>", "Release a tag that a 429 or its breaker holds").action(release);
}
