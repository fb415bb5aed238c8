import { type Command, Option } from "commander";
import { TRIGGER_FIELDS } from "../../../shared/rules/trigger-fields.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { badInput, Failure } from "../failure.ts";
import { collect, collectList, once, parseCount } from "../option-values.ts";
import { print, printJson, warn } from "../output/terminal.ts";
import { toSecond } from "../output/views.ts";
import { fieldsOf, withFieldOptions } from "./field-options.ts";
import { type BodyFlags, bodyOf, parseHeader } from "./request-options.ts";

interface ScheduleFlags extends ApiFlags, BodyFlags {
  at: string;
  method?: string;
  header?: string[];
  tag?: string[];
  key?: string;
  id?: string;
  idempotencyKey?: string;
}

async function schedule(target: string, flags: ScheduleFlags): Promise<void> {
  const body = await bodyOf(flags);
  const reply = await connect(flags).schedule(target, {
    scheduledAt: flags.at,
    method: flags.method,
    headers: flags.header?.map(parseHeader),
    body,
    tags: flags.tag,
    customKey: flags.key,
    triggerId: flags.id,
    ...fieldsOf(flags),
    idempotencyKey: flags.idempotencyKey,
  });
  const time = toSecond(reply.scheduledAt);
  const verb = reply.operation === "reschedule" ? "Rescheduled" : "Scheduled";
  if (flags.json) printJson(reply);
  else if (reply.operation === "unchanged")
    print(`Unchanged: ${reply.triggerId} already has this key, for ${time}, and is ${reply.status}`);
  else if (reply.status === "active") print(`${verb} ${reply.triggerId}, next run at ${time}`);
  else if (reply.status === "paused") print(`${verb} ${reply.triggerId}, which stays paused`);
  else if (reply.status === "skipped") print(`Stored ${reply.triggerId} as skipped`);
  else print(`${verb} ${reply.triggerId} for ${time}`);
  if (reply.status === "skipped") {
    throw new Failure(
      "wrongState",
      `${time} is past, so nothing will be sent. To send it now: duecall replay ${reply.triggerId}`,
    );
  }
}

export function addScheduleCommand(program: Command): void {
  const command = apiCommand(program, "schedule <target-url>", "Schedule a request, once or on a cron")
    .requiredOption(
      "--at <time>",
      'when: "now", "now | add 2h", "2030-01-01 09:00" or "cron(0 9 * * 1-5)"',
      once,
    )
    .option("-X, --method <method>", "(default: GET, or POST with a body)")
    .option("-H, --header <header>", '"Name: value"; may be repeated, and no other header is sent', collect)
    .option("-d, --data <text>", "the body", once)
    .addOption(
      new Option("--data-file <path>", "the body's bytes, from a file or - for stdin").conflicts("data"),
    )
    .option("-t, --tag <tags>", "comma-separated, or repeated", collectList)
    .option("-k, --key <custom-key>", "your own name for the trigger; sending it again edits")
    .addOption(new Option("--id <trigger-id>", "replace this trigger").conflicts("key"));
  withFieldOptions(command)
    .option("--idempotency-key <key>", "makes repeating this command safe for 24 hours")
    .addHelpText(
      "after",
      examples(
        `schedule https://example.com/remind --at "now | add 1h" -H "Content-Type: application/json" -d '{"id":42}'`,
        'schedule https://example.com/report --at "cron(0 9 * * 1-5)" --timezone Europe/Paris --key report',
      ),
    )
    .action(schedule);
}

interface PreviewFlags extends ApiFlags {
  hours?: string;
  startsAt?: string;
  maxRuns?: number;
  spread?: string;
  key?: string;
  timezone?: string;
  from?: string;
  count?: number;
}

export function addPreviewCommand(program: Command): void {
  apiCommand(program, "preview <time>", "Show when a time or schedule would run, in UTC")
    .option("--timezone <zone>", "IANA zone of a cron, or of a time with no offset (default: UTC)")
    .option("--from <time>", "list the runs after this (default: now)")
    .option("-n, --count <count>", "how many runs", parseCount)
    .option("--hours <hours>", "move runs to these hours, such as 08:00-21:00")
    .option("--starts-at <time>", "no run is earlier (default: now)")
    .option("--max-runs <count>", "end after this many runs", parseCount)
    .option("--spread <duration>", "delay runs as this spread does for --key")
    .option("-k, --key <custom-key>", "the trigger's custom key")
    .addHelpText("after", examples('preview "cron(30 2 * * *)" --timezone Europe/Paris'))
    .action(async (scheduledAt: string, flags: PreviewFlags) => {
      const { timezone, from, count, hours, startsAt, maxRuns, spread, key: customKey } = flags;
      if (spread && !customKey) throw badInput("--spread needs --key, from which its delay follows.");
      const spreadSeconds =
        (spread && TRIGGER_FIELDS.spreadSeconds.fromText(spread, "--spread")) || undefined;
      const query = {
        scheduledAt,
        timezone,
        from,
        count,
        hours,
        startsAt,
        maxRuns,
        spreadSeconds,
        customKey,
      };
      const times = await connect(flags).preview(query);
      if (flags.json) return printJson(times);
      for (const time of times) print(`${toSecond(time)}`);
      if (times.length === 0) warn("That time is not in the future.");
    });
}
