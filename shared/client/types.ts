import type { InferOutput } from "valibot";
import type { UpdateRequestSchema } from "../contract/change-endpoints.ts";
import type { PolicySettings, Trigger } from "../contract/replies.ts";
import type { TriggerFiltersSchema } from "../contract/requests.ts";
import type { DeclareRequestSchema } from "../contract/schedule-endpoints.ts";
import type {
  ExecutionsQuerySchema,
  OverviewQuerySchema,
  PreviewQuerySchema,
  TriggersQuerySchema,
} from "../contract/trigger-endpoints.ts";
import type { FieldValues } from "../rules/trigger-fields.ts";

/** `url` and `apiKey` may come straight from `process.env`: the constructor throws if one is missing. */
export interface DuecallOptions {
  /** The API's base URL, with its stage if it has one. */
  url: string | undefined;
  apiKey: string | undefined;
  /** How often a call that is safe to repeat is repeated after a network failure, a 429 or a 5xx. Default 4. */
  retries?: number;
  /** How long one try may take. Default 35,000, which outlasts the gateway's own limit. */
  timeoutMs?: number;
  /** Default: the global `fetch`. */
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
}

/** For a policy or a pause. If the condition no longer holds, the call gives `PreconditionFailed`. */
export interface ConditionalOptions extends CallOptions {
  /** Only if this is still its `version`. */
  ifMatch?: string | undefined;
  /** For `put`: only if there is none to replace. */
  ifNoneMatch?: "*" | undefined;
}

export interface IdempotentCallOptions extends CallOptions {
  /**
   * For 24 hours, the same key and request store nothing new. The default is random, which covers the client's
   * own retries; give one to cover your program's too.
   */
  idempotencyKey?: string | undefined;
}

/** A `Date`, or text in the API's grammar, such as `now | add 1h` or `2030-01-01 09:00`. */
export type Time = Date | string;

type TimeName = "since" | "until" | "from" | "asOf" | `${string}${"At" | "Since" | "Until"}`;

/** Fields of the API as a program gives them: each is optional, and a time may be a `Date`. */
export type Given<Fields, Without = never> = {
  [Name in keyof Fields as Exclude<Name, Without>]?:
    | (Name extends TimeName ? Time : Readonly<NonNullable<Fields[Name]>>)
    | undefined;
};

export interface TriggerOptions extends Given<FieldValues, "url"> {
  /** A time, or `cron(...)` for a recurring trigger. */
  scheduledAt: Time;
  method?: string | undefined;
  /** As for `fetch`. The target gets these and none of the headers that `fetch` adds by itself. */
  headers?: RequestInit["headers"];
  /** As for `fetch`. A form or a typed `Blob` brings its `Content-Type`; text and bytes bring none. */
  body?: RequestInit["body"];
}

export type ScheduleOptions = TriggerOptions & IdempotentCallOptions;

/** One trigger of `bulk` or `declare`. As in the API, its method is POST unless it names another. */
export interface TriggerItem extends TriggerOptions {
  url: string | URL;
  /** Instead of `body`. */
  bodyBase64?: string | undefined;
}

export type DeclaredItem = Omit<TriggerItem, "triggerId"> & { customKey: string };

export interface Declaration extends Given<InferOutput<typeof DeclareRequestSchema>, "items"> {
  scope: string;
  items: readonly DeclaredItem[];
}

export type TriggerReference = { triggerId: string } | { customKey: string };

/** `pending` stands for `registered`, `queued` and `retrying`. */
export type StatusFilter = Trigger["status"] | "pending";

export interface TriggerFilter extends Given<InferOutput<typeof TriggerFiltersSchema>, "status"> {
  /** One status, or any of several. */
  status?: StatusFilter | readonly StatusFilter[] | undefined;
}

export type TriggerQuery = TriggerFilter & Given<Pick<InferOutput<typeof TriggersQuerySchema>, "sort">>;

export interface ExecutionFilter
  extends Given<InferOutput<typeof ExecutionsQuerySchema>, "deadLetterOnly" | "limit" | "cursor"> {
  deadLetterOnly?: boolean | undefined;
}

export type OverviewOptions = CallOptions & Given<InferOutput<typeof OverviewQuerySchema>, "range">;

export interface ListOptions extends CallOptions {
  /** How many to fetch per call: at most 200, default 50. The iterable runs to the end of the list. */
  pageSize?: number | undefined;
}

export interface ListPage<Item> {
  /** May be few or none though more follow. */
  items: Item[];
  /** Undefined at the end of the list. */
  nextCursor: string | undefined;
  /** Set if part of the period is past retention: what ended before this time is no longer kept. */
  keptSince?: string;
}

/** Iterate it for every item, or ask it for one page at a time. */
export interface Listing<Item> extends AsyncGenerator<Item> {
  page(cursor?: string): Promise<ListPage<Item>>;
}

export interface ManyProgress {
  count: number;
  /** Only from a dry run. */
  byKind?: Record<Trigger["kind"], number>;
  /** Only from a dry run: the time of its count. */
  asOf?: string | undefined;
}

export interface ManyOptions extends IdempotentCallOptions {
  /** Only count. */
  dryRun?: boolean | undefined;
  /** From a dry run's progress. Leaves out triggers that were created after its count. */
  asOf?: string | undefined;
  /** Is given the totals so far, after each call. */
  onProgress?: ((progress: ManyProgress) => void) | undefined;
}

/** Merged into the stored headers, in any letter case. Null removes one. */
export type HeaderChanges = Record<string, string | null>;

type OptionalFields = Omit<TriggerItem, "url" | "scheduledAt" | "method" | "headers" | "triggerId">;

/** A field that is left out stays as it is, and null removes an optional one. */
export type TriggerChange = { [Field in keyof OptionalFields]?: OptionalFields[Field] | null } & {
  /** Another origin needs an admin key. */
  url?: string | URL | undefined;
  scheduledAt?: Time | undefined;
  method?: string | undefined;
  headers?: HeaderChanges | undefined;
};

/** Give one of the two. */
export interface TriggerUpdate extends Given<Pick<InferOutput<typeof UpdateRequestSchema>, "shift">> {
  set?: Given<NonNullable<InferOutput<typeof UpdateRequestSchema>["set"]>>;
}

export interface PreviewQuery extends Given<InferOutput<typeof PreviewQuerySchema>> {
  scheduledAt: Time;
}

export type PolicyChange = Partial<PolicySettings>;
export type NewPolicy = PolicyChange & { tag: string };

export interface NewPause {
  /** A tag, or a pattern such as `customer:*`. Left out or null, the whole project. */
  tag?: string | null;
  /** When it ends by itself. */
  until?: Time | undefined;
  note?: string | undefined;
}
