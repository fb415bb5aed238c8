import type {
  DeclaredItem,
  Duecall,
  IdempotentCallOptions,
  ScheduleReply,
  TriggerItem,
  TriggerOptions,
} from "../client/index.ts";
import { type InputSchema, validated } from "./input.ts";

/** A trigger's fields, without the request, which the task makes. */
type Fields = Partial<Omit<TriggerOptions, "method" | "headers" | "body">>;

/** What every trigger of a task has. With `ackTimeoutSeconds`, it is a long task. */
export type TaskSettings = Omit<Fields, "scheduledAt" | "customKey" | "triggerId">;

/** For one trigger. `scheduledAt` is `now` unless given. Tags and weights add to the task's, and the rest replace them. */
export type TaskOptions = Fields;

export interface TaskContext {
  /** The trigger's id. Retries and replays have the same one, and each run of a cron has its own. */
  id: string;
  /** Counts from 1. */
  attempt: number;
  /** For a cron, the time of this run. */
  scheduledAt: Date;
  /** Aborts when a long task is cancelled or its attempt has ended, or when another task's request is dropped. */
  signal: AbortSignal;
  /** Has a long task's trigger show this value, which is any JSON up to 1 KiB. */
  progress(value: unknown): void;
}

export interface TaskDefinition<Input, Output> {
  /** Stored with each trigger, so keep it while any are pending. */
  name: string;
  /** Any Standard Schema. The input travels as JSON. */
  input: InputSchema<Input, Output>;
  settings?: TaskSettings;
  /** What it returns is recorded as JSON. If it throws, the attempt fails. */
  run(input: Output, context: TaskContext): unknown;
}

export interface Task<Input = unknown, Output = unknown> extends TaskDefinition<Input, Output> {
  /** Throws a `TypeError` if the input is invalid. */
  schedule(input: Input, options?: TaskOptions & IdempotentCallOptions): Promise<ScheduleReply>;
  /** The same trigger as an item, for the client's `bulk` and `declare`. */
  item(input: Input, options: TaskOptions & { customKey: string }): Promise<DeclaredItem>;
  item(input: Input, options?: TaskOptions): Promise<TriggerItem>;
}

export interface Tasks {
  define<Input, Output>(definition: TaskDefinition<Input, Output>): Task<Input, Output>;
}

/** A request's body. It names the task, since the signature covers neither the URL nor the headers. */
export interface TaskMessage {
  task: string;
  input?: unknown;
}

function merged(settings: TaskSettings, options: TaskOptions): TriggerOptions {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  return {
    scheduledAt: "now",
    ...settings,
    ...given,
    tags: [...(settings.tags ?? []), ...(options.tags ?? [])],
    weights: { ...settings.weights, ...options.weights },
  };
}

/** `url` is where your application serves the handler. It may come straight from `process.env`. */
export function createTasks({ client, url }: { client: Duecall; url: string | URL | undefined }): Tasks {
  if (!url || !URL.canParse(String(url)))
    throw new TypeError("url must be the absolute URL of the tasks' handler");
  return {
    define<Input, Output>(definition: TaskDefinition<Input, Output>): Task<Input, Output> {
      if (!definition.name) throw new TypeError("A task needs a name");
      const triggerOf = async (input: Input, options: TaskOptions): Promise<TriggerOptions> => {
        const fields = merged({ title: definition.name, ...definition.settings }, options);
        const message: TaskMessage = { task: definition.name, input };
        const body = JSON.stringify(message);
        // What JSON changes, such as a Date, must fail here and not in the handler.
        const result = await validated(definition, JSON.parse(body).input);
        if ("fault" in result) throw new TypeError(result.fault);
        return { ...fields, method: "POST", headers: { "Content-Type": "application/json" }, body };
      };
      return {
        ...definition,
        schedule: async (input, options = {}) => client.schedule(url, await triggerOf(input, options)),
        item: async (input: Input, options: TaskOptions = {}) =>
          ({ ...(await triggerOf(input, options)), url }) as DeclaredItem,
      };
    },
  };
}
