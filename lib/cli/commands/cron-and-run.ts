import type { Command } from "commander";
import type { Duecall, Trigger } from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { badInput, Failure } from "../failure.ts";
import { once } from "../option-values.ts";
import { counted, print, printJson } from "../output/terminal.ts";
import { toSecond } from "../output/views.ts";

type NamingFlags = ApiFlags & { key?: string };
type BackfillFlags = NamingFlags & {
  since: string;
  until: string;
  dryRun?: boolean;
  idempotencyKey?: string;
};

function triggerCommand(parent: Command, name: string, summary: string): Command {
  return apiCommand(parent, `${name} [trigger-id]`, summary).option(
    "-k, --key <custom-key>",
    "names the trigger in place of its id",
    once,
  );
}

async function chosenId(duecall: Duecall, id: string | undefined, { key }: NamingFlags): Promise<string> {
  if (id !== undefined && key === undefined) return id;
  if (id !== undefined || !key?.trim()) throw badInput("Name the trigger by its id, or else by --key.");
  const owners = duecall.triggers.list({ customKey: key, status: ["pending", "active", "paused"] });
  for await (const owner of owners) return owner.id;
  throw new Failure("notFound", `No pending or recurring trigger has the key ${key}.`);
}

function printState(trigger: Trigger, flags: ApiFlags): void {
  const { id, status, pausedUntil, nextAttemptAt } = trigger;
  if (flags.json) printJson(trigger);
  else if (status === "paused") print(`Paused ${id} until ${toSecond(pausedUntil) ?? "it is resumed"}`);
  else if (status === "active") print(`Resumed ${id}, next run at ${toSecond(nextAttemptAt)}`);
  else print(`${id} has no run left, and has ended`);
}

export function addCronCommand(program: Command): void {
  const cron = program.command("cron").description("Pause, resume or backfill a recurring trigger");
  triggerCommand(cron, "pause", "Make no runs until it is resumed")
    .option("--until <time>", 'resume by itself then, such as "now | add 2h"', once)
    .addHelpText("after", examples('cron pause --key weekly-digest --until "now | add 1d"'))
    .action(async (given: string | undefined, flags: NamingFlags & { until?: string }) => {
      const duecall = connect(flags);
      const id = await chosenId(duecall, given, flags);
      printState(await duecall.triggers.pause(id, { until: flags.until }), flags);
    });
  triggerCommand(cron, "resume", "Go on from its next run").action(
    async (given: string | undefined, flags: NamingFlags) => {
      const duecall = connect(flags);
      printState(await duecall.triggers.resume(await chosenId(duecall, given, flags)), flags);
    },
  );
  triggerCommand(cron, "backfill", "Send the runs of a past period now, oldest first")
    .requiredOption("--since <time>", "the period's start, in the trigger's zone", once)
    .requiredOption("--until <time>", "its end, included", once)
    .option("--dry-run", "only count the runs")
    .option("--idempotency-key <key>", "makes repeating this command safe for 24 hours", once)
    .addHelpText("after", examples("cron backfill --key nightly --since 2026-03-01 --until 2026-03-07"))
    .action(async (given: string | undefined, flags: BackfillFlags) => {
      const { since, until, dryRun, idempotencyKey } = flags;
      const duecall = connect(flags);
      const id = await chosenId(duecall, given, flags);
      const reply = await duecall.triggers.backfill(id, { since, until, dryRun }, { idempotencyKey });
      if (flags.json) printJson(reply);
      else print(`${dryRun ? "Would add" : "Added"} ${counted(reply.count, "run")}, due now`);
    });
}

export function addRunCommand(program: Command): void {
  triggerCommand(program, "run", "Send a pending trigger now, or add one run to a recurring one")
    .option("--idempotency-key <key>", "makes repeating this command safe for 24 hours", once)
    .action(async (given: string | undefined, flags: NamingFlags & { idempotencyKey?: string }) => {
      const duecall = connect(flags);
      const id = await chosenId(duecall, given, flags);
      const trigger = await duecall.triggers.run(id, { idempotencyKey: flags.idempotencyKey });
      if (flags.json) printJson(trigger);
      else print(trigger.id === id ? `${id} is due now` : `Added the run ${trigger.id}, due now`);
    });
}
