import type { Command } from "commander";
import { ExecutionSchema, TriggerSchema } from "../../../shared/contract/replies.ts";
import type { Execution, ExecutionFilter, TagStatus, Trigger, TriggerQuery } from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { badInput } from "../failure.ts";
import { once } from "../option-values.ts";
import { type ListFlags, pageOptions, printList, withListOptions } from "../output/list.ts";
import { type Columns, printTable } from "../output/table.ts";
import { printJson } from "../output/terminal.ts";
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
