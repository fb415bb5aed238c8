import type { Command } from "commander";
import { DuecallError } from "../../../shared/client/errors.ts";
import { ExecutionSchema, TriggerSchema } from "../../../shared/contract/replies.ts";
import type {
  Duecall,
  Execution,
  ExecutionFilter,
  TagStatus,
  Trigger,
  TriggerQuery,
} from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { badInput } from "../failure.ts";
import { once } from "../option-values.ts";
import { type ListFlags, pageOptions, printList, withListOptions } from "../output/list.ts";
import { type Columns, printTable } from "../output/table.ts";
import { print, printJson, warn } from "../output/terminal.ts";
import { ATTEMPT_COLUMNS, printTrigger, TRIGGER_COLUMNS, toSecond } from "../output/views.ts";
import { type FilterFlags, filterOf, withFilterOptions } from "../trigger-filter.ts";
import { addOverviewCommand, DUE_COLUMNS } from "./overview.ts";

const ATTEMPTS_SHOWN = 20;

/** An export has every field of the API's replies. */
const TRIGGER_CSV_FIELDS = Object.keys(TriggerSchema.entries) as (keyof Trigger)[];
const EXECUTION_CSV_FIELDS = Object.keys(ExecutionSchema.entries) as (keyof Execution)[];

type ExecutionFlags = ApiFlags & ListFlags & ExecutionFilter & { deadLetters?: boolean };

const EXECUTION_COLUMNS: Columns<Execution> = {
  TRIGGER: (execution) => execution.triggerId,
  ...ATTEMPT_COLUMNS,
  TAGS: (execution) => execution.tags.join(",") || null,
  URL: (execution) => execution.url,
};

const HOLD_WORDS = { 429: "told to wait", breaker: "breaker", 410: "gone" };

const TAG_COLUMNS: Columns<TagStatus> = {
  TAG: (status) => status.tag,
  "IN FLIGHT": ({ inFlight, policy }) =>
    policy?.maxConcurrent ? `${inFlight} of ${policy.maxConcurrent}` : inFlight,
  WAITING: (status) => status.waiting,
  OLDEST: (status) => toSecond(status.oldestWaitingAt),
  HELD: ({ hold }) => hold && `${HOLD_WORDS[hold.reason]}, until ${toSecond(hold.until) ?? "released"}`,
  THROUGHPUT: ({ windows }) =>
    windows.map(({ window, limit, used }) => `${used} of ${limit}/${window}`).join(", ") || null,
};

/** Undefined if the id is not that of a trigger with attempts. */
async function latestExecutionOf(
  executions: Duecall["executions"],
  triggerId: string,
): Promise<string | undefined> {
  try {
    for await (const { id } of executions.list({ triggerId }, { pageSize: 1 })) return id;
  } catch (error) {
    if (!(error instanceof DuecallError && error.tag === "NotFound")) throw error;
  }
  return undefined;
}

async function showTriggers(
  id: string | undefined,
  flags: ApiFlags & FilterFlags & ListFlags & Pick<TriggerQuery, "sort">,
): Promise<void> {
  const duecall = connect(flags);
  const filter = filterOf(flags);
  if (id === undefined) {
    const triggers = duecall.triggers.list({ ...filter, sort: flags.sort }, pageOptions(flags));
    const columns = flags.sort?.trim().toLowerCase() === "due" ? DUE_COLUMNS : TRIGGER_COLUMNS;
    return printList("triggers", triggers, columns, flags, TRIGGER_CSV_FIELDS);
  }
  if (Object.keys(filter).length > 0) throw badInput("A trigger's id cannot be combined with filters.");
  if (flags.csv)
    throw badInput(
      "--csv is for lists. For the attempts of one trigger: duecall executions TRIGGER_ID --csv",
    );
  const trigger = await duecall.triggers.get(id);
  if (flags.json) return printJson(trigger);
  const attempts: Execution[] = [];
  for await (const attempt of duecall.executions.list({ triggerId: id }, { pageSize: ATTEMPTS_SHOWN })) {
    if (attempts.push(attempt) === ATTEMPTS_SHOWN) break;
  }
  printTrigger(trigger, attempts);
}

export function addStatusCommands(program: Command): void {
  withFilterOptions(
    withListOptions(
      apiCommand(program, "triggers [trigger-id]", "List triggers, or show one with its attempts"),
    ),
  )
    .option("--sort <order>", "newest (the default), or due for pending triggers, soonest first", once)
    .addHelpText(
      "after",
      examples(
        'triggers --failed-since "now | add -1d"',
        "triggers --sort due --tag emails",
        "triggers TRIGGER_ID",
      ),
    )
    .action(showTriggers);

  withListOptions(apiCommand(program, "executions [trigger-id]", "List attempts and their results"))
    .option("--dead-letters", "only failures that were not retried")
    .option("-t, --tag <tag>", "with this tag", once)
    .option("--outcome <outcome>", "succeeded or failed", once)
    .option("--since <time>", 'started at or after, such as "now | add -1h"', once)
    .option("--until <time>", "started at or before", once)
    .addHelpText(
      "after",
      examples(
        "executions --dead-letters",
        "executions --since 2030-05-01 --until 2030-05-31 --csv > may.csv",
      ),
    )
    .action((triggerId: string | undefined, flags: ExecutionFlags) => {
      const { deadLetters, tag, outcome, since, until } = flags;
      const filter = { triggerId, deadLetterOnly: deadLetters, tag, outcome, since, until };
      return printList(
        "executions",
        connect(flags).executions.list(filter, pageOptions(flags)),
        EXECUTION_COLUMNS,
        flags,
        EXECUTION_CSV_FIELDS,
      );
    });

  apiCommand(
    program,
    "response <id>",
    "Print the kept response of an execution, or a trigger's latest",
  ).action(async (id: string, flags: ApiFlags) => {
    const { executions } = connect(flags);
    const response = await executions.response((await latestExecutionOf(executions, id)) ?? id);
    if (flags.json) return printJson(response);
    if (response.truncated) warn("The body was longer than this.");
    // A terminal would obey any control characters that the target sent.
    if (process.stdout.isTTY)
      for (const line of (response.body ?? response.bodyBase64).split(/\r?\n/)) print(line);
    else process.stdout.write(Buffer.from(response.bodyBase64, "base64"));
  });

  addOverviewCommand(program);

  apiCommand(program, "tags [tag]", "List tags with a backlog, or show one tag's use of its limits").action(
    async (tag: string | undefined, flags: ApiFlags) => {
      const { tags } = connect(flags);
      if (tag === undefined) return printList("tags with a backlog", tags.list(), TAG_COLUMNS, flags);
      const status = await tags.get(tag);
      return flags.json ? printJson(status) : printTable(TAG_COLUMNS, [status]);
    },
  );
}
