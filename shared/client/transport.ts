import { systemClock } from "../runtime/clock.ts";
import { DuecallError } from "./errors.ts";
import { readReply } from "./replies.ts";
import type {
  CallOptions,
  ConditionalOptions,
  DuecallOptions,
  IdempotentCallOptions,
  Listing,
  ListOptions,
} from "./types.ts";

type Query = Record<string, string | number | boolean | Date | undefined>;
type ListReply<Item> = Record<string, Item[]> & { nextCursor?: string | null; keptSince?: string };

export interface Call extends CallOptions {
  query?: Query;
  headers?: Record<string, string>;
  json?: object;
  /**
   * What repeating the call does after a try that took effect but whose reply was lost:
   * - `same` (the default): gives the same result;
   * - `refused`: changes nothing more, but is refused, as a second cancel is;
   * - `doubled`: does the work twice, so it is repeated only when the gateway turned it away.
   */
  repeat?: "same" | "refused" | "doubled";
}

const FIRST_RETRY_DELAY_MS = 250;
const LONGEST_RETRY_DELAY_MS = 8_000;

function parseBaseUrl(text = ""): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.search || url.hash) {
    throw new TypeError("url must be the API's http or https URL, without credentials, query or fragment");
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function parseApiKey(text = ""): string {
  const apiKey = text.trim();
  // Checked here because fetch would quote the key in its own complaint.
  if (!/^[!-~]+$/.test(apiKey))
    throw new TypeError("apiKey must be a Duecall API key, which starts with ttr_");
  return apiKey;
}

function queryString(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined
      ? []
      : `${name}=${encodeURIComponent(value instanceof Date ? value.toISOString() : value)}`,
  );
  return pairs.length === 0 ? "" : `?${pairs.join("&")}`;
}

/** `fetch` says only "fetch failed"; the reason is in the cause. */
function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  return error.cause === undefined ? error.message : reasonOf(error.cause);
}

async function* eachItem<Item>(page: Listing<Item>["page"]): AsyncGenerator<Item> {
  let cursor: string | undefined;
  do {
    const { items, nextCursor } = await page(cursor);
    yield* items;
    cursor = nextCursor;
  } while (cursor !== undefined);
}

/** Authenticates, repeats and pages the calls of one client. */
export class Transport {
  readonly url: string;
  readonly #apiKey: string;
  readonly #retries: number;
  readonly #timeoutMs: number;
  readonly #fetch: typeof fetch | undefined;

  constructor(options: DuecallOptions) {
    this.url = parseBaseUrl(options.url);
    this.#apiKey = parseApiKey(options.apiKey);
    this.#retries = options.retries ?? 4;
    this.#timeoutMs = options.timeoutMs ?? 35_000;
    this.#fetch = options.fetch;
  }

  async call<Reply>(method: string, path: string, call: Call = {}): Promise<Reply> {
    const url = this.url + path + queryString(call.query);
    const headers = new Headers({ ...call.headers, "ttr-api-key": this.#apiKey });
    if (call.json) headers.set("content-type", "application/json");
    // A redirect would hand the key to another host.
    const init: RequestInit = { method, headers, body: JSON.stringify(call.json), redirect: "manual" };

    let inDoubt: DuecallError | undefined;
    for (let retry = 0; ; retry++) {
      try {
        return (await this.#tryOnce(url, init, call.signal)) as Reply;
      } catch (error) {
        if (!(error instanceof DuecallError)) throw error;
        const isUnanswered = error.tag === "Network" || error.tag === "Unavailable";
        if (isUnanswered) inDoubt = error;
        const mayRepeat = error.tag === "Throttled" || (isUnanswered && call.repeat !== "doubled");
        if (!mayRepeat || retry >= this.#retries) {
          // After a try in doubt, such a refusal does not show that nothing was changed.
          throw call.repeat === "refused" || error.tag === "Throttled" ? (inDoubt ?? error) : error;
        }
      }
      const delayMs = Math.min(FIRST_RETRY_DELAY_MS * 2 ** retry, LONGEST_RETRY_DELAY_MS);
      await systemClock.sleep(delayMs * (0.5 + Math.random()), call.signal);
    }
  }

  /** For a reply that has its result in one field. */
  async one<Result>(field: string, method: string, path: string, call?: Call): Promise<Result> {
    return (await this.call<Record<string, unknown>>(method, path, call))[field] as Result;
  }

  /** A repeat of one that took effect finds nothing. */
  async delete(path: string, call?: Call): Promise<void> {
    await this.call("DELETE", path, { ...call, repeat: "refused" });
  }

  /** Fetches a page only when it is needed. */
  list<Item>(path: string, field: string, filter: Query, options: ListOptions = {}): Listing<Item> {
    const page: Listing<Item>["page"] = async (cursor) => {
      const call = { query: { ...filter, limit: options.pageSize, cursor }, signal: options.signal };
      const { nextCursor, keptSince, ...lists } = await this.call<ListReply<Item>>("GET", path, call);
      return {
        items: lists[field] ?? [],
        nextCursor: nextCursor ?? undefined,
        ...(keptSince && { keptSince }),
      };
    };
    return Object.assign(eachItem(page), { page });
  }

  async #tryOnce(url: string, init: RequestInit, signal: AbortSignal | undefined): Promise<unknown> {
    signal?.throwIfAborted();
    const stop = new AbortController();
    const abort = (): void => stop.abort(new Error(`no reply within ${this.#timeoutMs} ms`));
    const timer = setTimeout(abort, this.#timeoutMs);
    signal?.addEventListener("abort", abort);
    let reply: { status: number; text: string };
    try {
      const response = await (this.#fetch ?? fetch)(url, { ...init, signal: stop.signal });
      reply = { status: response.status, text: await response.text() };
    } catch (cause) {
      signal?.throwIfAborted();
      throw new DuecallError("Network", `Could not reach ${this.url}: ${reasonOf(cause)}`, { cause });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
    return readReply(reply.status, reply.text, this.url);
  }
}

/** The one spelling of a header value that carries any text through `fetch`. */
export function headerText(text: string): string {
  return `UTF-8''${encodeURIComponent(text)}`;
}

/** A repeat of a conditional change that took effect finds another version. */
export function conditional({ ifMatch, ifNoneMatch, ...options }: ConditionalOptions = {}): Call {
  const headers = {
    ...(ifMatch !== undefined && { "if-match": ifMatch }),
    ...(ifNoneMatch !== undefined && { "if-none-match": ifNoneMatch }),
  };
  return { ...options, headers, repeat: Object.keys(headers).length > 0 ? "refused" : "same" };
}

/** Every try of the call has the same key. */
export function idempotent({
  signal,
  idempotencyKey = crypto.randomUUID(),
}: IdempotentCallOptions = {}): Call {
  return { signal, headers: { "ttr-idempotency-key": headerText(idempotencyKey) } };
}

/** One segment of a path. URL parsing would turn an empty or dotted one into another endpoint's path. */
export function segment(text: string): string {
  if (/^\.{0,2}$/.test(text)) throw new TypeError(`"${text}" cannot be part of a URL's path`);
  return encodeURIComponent(text);
}

/** A group of the client's methods, such as `duecall.triggers`. */
export abstract class Endpoints {
  protected readonly transport: Transport;

  constructor(transport: Transport) {
    this.transport = transport;
  }
}
