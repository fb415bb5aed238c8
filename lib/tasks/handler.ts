import { MAX_BODY_BYTES } from "../../shared/contract/size-limits.ts";
import { type Ending, endingOf } from "./attempt.ts";
import { validated } from "./input.ts";
import { runLongAttempt } from "./long-attempt.ts";
import { createVerifier, SignatureError, type SignatureOptions } from "./signature.ts";
import type { TaskContext, TaskDefinition, TaskMessage } from "./task.ts";

export type Handler = (request: Request) => Promise<Response>;

export interface HandlerOptions extends SignatureOptions {
  /**
   * Needed for long tasks, which go on after the response. It must keep the process running until `work` settles, as
   * `after` of Next.js does. On a server that keeps running anyway, say `"not-needed"`.
   */
  waitUntil?: ((work: Promise<void>) => void) | "not-needed" | undefined;
  /** Is told of each failure. By default it goes to `console.error`. */
  onError?: ((error: unknown, attempt: { task: string; id: string; attempt: number }) => void) | undefined;
}

type AnyTask = TaskDefinition<unknown, unknown>;

const NO_RETRY = { "Duecall-Retry": "false" };

const text = (status: number, message: string | undefined, headers = {}): Response =>
  new Response(message, { status, headers: { "Content-Type": "text/plain; charset=utf-8", ...headers } });

function responseOf({ outcome, body, retry }: Ending): Response {
  if (outcome === "failed") return retry ? text(500, body) : text(422, body, NO_RETRY);
  if (body === undefined) return new Response(null, { status: 204 });
  return new Response(body, { headers: { "Content-Type": "application/json" } });
}

/** Undefined if it is longer than any that Duecall sends. Anyone can send one, so it is not read to its end. */
async function readBody(request: Request): Promise<ArrayBuffer | undefined> {
  const reader = request.body?.getReader();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    size += read.value.length;
    if (size > MAX_BODY_BYTES) return undefined;
    chunks.push(read.value);
  }
  return new Blob(chunks).arrayBuffer();
}

function messageIn(body: ArrayBuffer): TaskMessage | undefined {
  try {
    const message: TaskMessage = JSON.parse(new TextDecoder().decode(body));
    return typeof message.task === "string" ? message : undefined;
  } catch {
    return undefined;
  }
}

function tasksByName(tasks: readonly AnyTask[], { waitUntil }: HandlerOptions): Map<string, AnyTask> {
  const byName = new Map<string, AnyTask>();
  for (const task of tasks) {
    if (byName.has(task.name)) throw new TypeError(`Two tasks have the name ${task.name}`);
    if (task.settings?.ackTimeoutSeconds && !waitUntil) {
      throw new TypeError(
        `The long task ${task.name} goes on after the response, when a serverless platform would freeze it. ` +
          'Give waitUntil: the platform\'s own, or "not-needed" on a server that keeps running',
      );
    }
    byName.set(task.name, task);
  }
  return byName;
}

/** One endpoint for all these tasks. It throws if it has no secret. */
export function createHandler(tasks: readonly AnyTask[], options: HandlerOptions): Handler {
  const verify = createVerifier(options);
  const byName = tasksByName(tasks, options);
  const { waitUntil, onError = (error, attempt) => console.error("A task failed", attempt, error) } = options;

  async function runTask(task: AnyTask, message: TaskMessage, request: Request): Promise<Response> {
    const id = request.headers.get("Duecall-Trigger-Id") ?? "";
    const attempt = Number(request.headers.get("Duecall-Attempt"));
    const scheduledAt = new Date(request.headers.get("Duecall-Scheduled-At") ?? "");
    const report = (error: unknown): void => {
      // A fault in the application's own reporting must not lose the attempt's result.
      new Promise((resolve) => resolve(onError(error, { task: task.name, id, attempt }))).catch(
        console.error,
      );
    };
    const input = await validated(task, message.input);
    if ("fault" in input) {
      report(new TypeError(input.fault));
      return text(400, input.fault, NO_RETRY);
    }
    const run = (context: Pick<TaskContext, "signal" | "progress">): unknown =>
      task.run(input.value, { id, attempt, scheduledAt, ...context });

    const url = request.headers.get("Duecall-Ack-Url");
    const timeoutSeconds = Number(request.headers.get("Duecall-Ack-Timeout"));
    if (!url || !(timeoutSeconds >= 1) || !waitUntil)
      return responseOf(await endingOf(() => run({ signal: request.signal, progress() {} }), report));
    const work = runLongAttempt({ url, timeoutSeconds }, run, report);
    if (waitUntil !== "not-needed") waitUntil(work);
    return new Response(null, { status: 202 });
  }

  return async (request) => {
    if (request.method !== "POST") return text(405, "Tasks arrive by POST", { Allow: "POST" });
    const body = await readBody(request);
    if (!body) return text(413, "The body is longer than 1 MiB");
    try {
      await verify({ headers: request.headers, body });
    } catch (error) {
      if (error instanceof SignatureError) return text(401, error.message);
      throw error;
    }
    const message = messageIn(body);
    if (!message) return text(400, 'The body must be JSON such as {"task": "NAME", "input": {}}', NO_RETRY);
    const task = byName.get(message.task);
    // A 5xx is retried: during a deploy, the version that has the task may be about to start.
    return task
      ? runTask(task, message, request)
      : text(501, `This handler has no task named ${message.task}`);
  };
}
