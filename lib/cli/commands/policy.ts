import { type Command, InvalidArgumentError } from "commander";
import { secondsIn } from "../../../shared/rules/field-kinds.ts";
import { RETRY_DELAYS } from "../../../shared/rules/policy-fields.ts";
import type { PolicyChange, TagPolicy } from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { badInput, Failure } from "../failure.ts";
import { printList } from "../output/list.ts";
import { printTable } from "../output/table.ts";
import { print, printJson } from "../output/terminal.ts";
import { POLICY_COLUMNS } from "../output/views.ts";

/** Not `null`, which commander turns into an empty string. */
const NONE = "none";
type Clearable<Value> = Value | typeof NONE;
type Throughput = Record<string, number>;

interface PolicyFlags extends ApiFlags {
  throughput?: Clearable<Throughput>;
  maxConcurrent?: Clearable<number>;
  timeout?: Clearable<number>;
  retry?: TagPolicy["retryStrategy"];
  retryDelay?: Clearable<number>;
  retryMaxDelay?: Clearable<number>;
  retryDelays?: Clearable<number[]>;
  maxAttempts?: Clearable<number>;
  retryOn?: TagPolicy["retryOn"];
  on429?: TagPolicy["on429"];
  on410?: Clearable<"disable">;
  weightFrom?: Clearable<string>;
  jitter?: boolean;
  breakerFailures?: Clearable<number>;
  breakerProbe?: Clearable<number>;
  fairBy?: Clearable<string>;
  ordered?: boolean;
  hours?: string;
}

const tidy = (text: string): string => text.trim().toLowerCase();

const textOrNone = (text: string): string => (tidy(text) === NONE ? NONE : text);

function parseNumber(text: string): Clearable<number> {
  if (tidy(text) === NONE) return NONE;
  if (!/^\d+(\.\d+)?$/.test(text.trim())) throw new InvalidArgumentError("It must be a number, or none.");
  return Number(text);
}

function parseLength(text: string): Clearable<number> {
  return tidy(text) === NONE ? NONE : secondsIn(text, "A duration");
}

function parseThroughput(text: string, earlier: Clearable<Throughput> | undefined): Clearable<Throughput> {
  if (tidy(text) === NONE) return NONE;
  const throughput = earlier === NONE ? {} : { ...earlier };
  for (const limit of tidy(text)
    .replace(/\s*\/\s*/g, "/")
    .split(/[,\s]+/)) {
    const [, rate, length, unit] = /^(\d+(?:\.\d+)?)\/(\d*)([smhd])$/.exec(limit) ?? [];
    if (!unit) throw new InvalidArgumentError("It must be RATE/WINDOW, such as 5/1s or 1000/1h, or none.");
    const window = `${length || 1}${unit}`;
    if (window in throughput) throw new InvalidArgumentError(`The window ${window} is given twice.`);
    throughput[window] = Number(rate);
  }
  return throughput;
}

function changeOf(flags: PolicyFlags): PolicyChange {
  const value = <Value>(flag: Clearable<Value> | undefined): Value | null | undefined =>
    flag === NONE ? null : flag;
  return {
    throughput: value(flags.throughput),
    maxConcurrent: value(flags.maxConcurrent),
    requestTimeoutSeconds: value(flags.timeout),
    retryStrategy: flags.retry ?? (Array.isArray(flags.retryDelays) ? "list" : undefined),
    retryDelaysSeconds: value(flags.retryDelays),
    retryInitialDelaySeconds: value(flags.retryDelay),
    retryMaxDelaySeconds: value(flags.retryMaxDelay),
    retryMaxAttempts: value(flags.maxAttempts),
    retryOn: flags.retryOn,
    on429: flags.on429,
    on410: value(flags.on410),
    weightFrom: value(flags.weightFrom),
    retryJitter: flags.jitter,
    breakerFailures: value(flags.breakerFailures),
    breakerProbeSeconds: value(flags.breakerProbe),
    fairBy: value(flags.fairBy),
    ordered: flags.ordered,
    hours: flags.hours && tidy(flags.hours) === NONE ? null : flags.hours,
  };
}

async function setPolicy(tag: string, flags: PolicyFlags): Promise<void> {
  const change = changeOf(flags);
  if (Object.values(change).every((value) => value === undefined)) {
    throw badInput("Give at least one setting; `duecall policy set --help` lists them.");
  }
  const duecall = connect(flags);
  const current = await duecall.policies.find(tag);
  const policy = await (current
    ? duecall.policies.update(current.id, change)
    : duecall.policies.put({ tag, ...change }));
  if (flags.json) printJson(policy);
  else printTable(POLICY_COLUMNS, [policy]);
}

async function deletePolicy(tag: string, flags: ApiFlags): Promise<void> {
  const duecall = connect(flags);
  const policy = await duecall.policies.find(tag);
  if (!policy) throw new Failure("notFound", `The tag ${tag} has no policy.`);
  await duecall.policies.delete(policy.id);
  if (flags.json) printJson(policy);
  else print(`Deleted the policy for ${policy.tag}`);
}

export function addPolicyCommand(program: Command): void {
  const policy = program.command("policy").description("List, set and delete tag policies");

  apiCommand(policy, "list", "List every policy").action((flags: ApiFlags) =>
    printList("policies", connect(flags).policies.list(), POLICY_COLUMNS, flags),
  );

  apiCommand(policy, "set <tag>", "Create a tag's policy, or change the settings given; none clears one")
    .option("--throughput <limits>", "every window, such as 5/1s,1000/1h", parseThroughput)
    .option("--max-concurrent <count>", "requests in flight at once", parseNumber)
    .option("--timeout <duration>", "how long an attempt waits for a response", parseLength)
    .option("--retry <strategy>", "none, fixed, exponential or list", tidy)
    .option("--retry-delay <duration>", "the delay before the first retry", parseLength)
    .option("--retry-max-delay <duration>", "the longest delay", parseLength)
    .option("--retry-delays <durations>", "the delay before each retry, such as 5s,5m,30m", (text) =>
      tidy(text) === NONE ? NONE : RETRY_DELAYS.fromText(text, "--retry-delays"),
    )
    .option("--max-attempts <count>", "attempts in all, the first included", parseNumber)
    .option("--retry-on <failures>", "network_only, 5xx_and_network, transient or non_2xx", tidy)
    .option(
      "--on-429 <action>",
      "retry counts a 429 as a 5xx; fail leaves it to --retry-on; hold stops the tag",
      tidy,
    )
    .option("--on-410 <action>", "disable makes a 410 hold the tag until it is released", tidy)
    .option("--jitter", "vary each delay by up to half")
    .option("--no-jitter", "keep delays exact")
    .option(
      "--breaker-failures <count>",
      "hold the tag after so many 5xx or network failures in a row",
      parseNumber,
    )
    .option("--breaker-probe <duration>", "how often one request goes meanwhile (default: 60)", parseLength)
    .option(
      "--fair-by <pattern>",
      'waiters take turns by their tag that matches, such as "customer:*"',
      textOrNone,
    )
    .option("--weight-from <place>", "an answer's real weight, such as body:usage.total_tokens", textOrNone)
    .option("--hours <hours>", "when attempts may start, such as 'MON-FRI 09:00-17:00', or none")
    .option("--ordered", "send one at a time, in order, each through all its retries")
    .option("--no-ordered", "let triggers pass each other")
    .addHelpText(
      "after",
      examples(
        "policy set emails --throughput 5/1s,1000/1h --max-concurrent 2",
        'policy set "customer:*" --retry exponential --retry-delay 10 --max-attempts 5',
      ),
    )
    .action(setPolicy);

  apiCommand(policy, "delete <tag>", "Delete a tag's policy").action(deletePolicy);
}
