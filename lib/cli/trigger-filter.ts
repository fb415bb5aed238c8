import type { Command } from "commander";
import type { TriggerFilter } from "../client/index.ts";
import { once } from "./option-values.ts";

/** The API checks the values. */
export interface FilterFlags extends Omit<TriggerFilter, "customKey" | "recurringId"> {
  key?: string;
  recurring?: string;
}

export function withFilterOptions(command: Command): Command {
  return command
    .optionsGroup("Filters:")
    .option(
      "--status <status>",
      "pending, or any of registered, queued, retrying, running, completed, skipped, cancelled, expired, active, paused; several with commas",
      once,
    )
    .option("--kind <kind>", "one-shot, recurring or instance", once)
    .option("--outcome <outcome>", "succeeded, failed or dismissed", once)
    .option("-t, --tag <tag>", "with this tag", once)
    .option("-k, --key <custom-key>", "with this custom key", once)
    .option("--recurring <id>", "instances of this recurring trigger", once)
    .option("--since <time>", 'scheduled at or after, such as "now | add -1h"', once)
    .option("--until <time>", "scheduled at or before", once)
    .option("--failed-since <time>", "became a dead letter at or after", once)
    .option("--failed-until <time>", "became a dead letter at or before", once)
    .optionsGroup("Options:");
}

/** Only the filters that were given. */
export function filterOf(flags: FilterFlags): TriggerFilter {
  const { status, kind, outcome, tag, key, recurring, since, until, failedSince, failedUntil } = flags;
  const filter = {
    status,
    kind,
    outcome,
    tag,
    customKey: key,
    recurringId: recurring,
    since,
    until,
    failedSince,
    failedUntil,
  };
  return Object.fromEntries(Object.entries(filter).filter(([, value]) => value !== undefined));
}
