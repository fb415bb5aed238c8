import type { PolicySettings, Trigger } from "../contract/replies.ts";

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

export interface TriggerOptions {
  /** A time, or `cron(...)` for a recurring trigger. */
  scheduledAt: Time;
  method?: string | undefined;
  /** As for `fetch`. The target gets these and none of the headers that `fetch` adds by itself. */
  headers?: RequestInit["headers"];
  /** As for `fetch`. A form or a typed `Blob` brings its `Content-Type`; text and bytes bring none. */
  body?: RequestInit["body"];
  tags?: readonly string[] | undefined;
  /** By tag: how much each attempt counts in that tag's throughput windows. Default 1. */
  weights?: Readonly<Record<string, number>> | undefined;
  /** Your own name for the trigger. Sending it again edits the trigger while it is pending. */
  customKey?: string | undefined;
  /** Instead of `customKey`: replace the trigger with this id. */
  triggerId?: string | undefined;
  title?: string | undefined;
  /** The IANA zone of a cron, or of a time with no offset. Default UTC. */
  timezone?: string | undefined;
  /** Whether a past time is sent at once or stored as `skipped`. By default it is sent if at most 60 s past. */
  runMissed?: boolean | undefined;
  /** No attempt starts after this. Here `now` means the scheduled time. */
  expiresAt?: Time | undefined;
  /** For a cron: `skip` skips a run while an earlier one is unfinished. Default `allow`. */
  overlap?: "allow" | "skip" | undefined;
  /** Is told when the trigger ends `completed` or `expired`. */
  callbackUrl?: string | undefined;
}

export type ScheduleOptions = TriggerOptions & IdempotentCallOptions;

/** One trigger of `bulk` or `declare`. As in the API, its method is POST unless it names another. */
export interface TriggerItem extends TriggerOptions {
  url: string | URL;
  /** Instead of `body`. */
  bodyBase64?: string | undefined;
}

export type DeclaredItem = Omit<TriggerItem, "triggerId"> & { customKey: string };

export interface Declaration {
  scope: string;
  items: readonly DeclaredItem[];
  dryRun?: boolean | undefined;
  /** Needed to declare no items, which cancels the whole scope. */
  allowEmpty?: boolean | undefined;
}

export type TriggerReference = { triggerId: string } | { customKey: string };

/** `pending` stands for `registered`, `queued` and `retrying`. */
export type StatusFilter = Trigger["status"] | "pending";

export interface TriggerFilter {
  /** One status, or any of several. */
  status?: StatusFilter | readonly StatusFilter[] | undefined;
  /** `since` and `until` match a recurring trigger only with `kind: "recurring"`. */
  kind?: Trigger["kind"] | undefined;
  outcome?: NonNullable<Trigger["outcome"]> | undefined;
  tag?: string | undefined;
  customKey?: string | undefined;
  recurringId?: string | undefined;
  /** The earliest `scheduledAt`, inclusive. */
  since?: Time | undefined;
  /** The latest `scheduledAt`, inclusive. */
  until?: Time | undefined;
  /** Only triggers that became dead letters at this time or later. */
  failedSince?: Time | undefined;
}

export interface TriggerQuery extends TriggerFilter {
  /** `due` lists pending triggers, soonest first. Default `newest`. */
  sort?: "newest" | "due" | undefined;
}

export interface ExecutionFilter {
  triggerId?: string | undefined;
  deadLetterOnly?: boolean | undefined;
  tag?: string | undefined;
  /** Of the attempt itself, whether or not another followed. */
  outcome?: TriggerFilter["outcome"];
  /** The earliest `startedAt`, inclusive. */
  since?: Time | undefined;
  /** The latest `startedAt`, inclusive. */
  until?: Time | undefined;
}

export interface OverviewOptions extends CallOptions {
  /** Only the triggers under the policy of this tag or pattern. */
  tag?: string | undefined;
}

export interface ListOptions extends CallOptions {
  /** How many to fetch per call: at most 200, default 50. The iterable runs to the end of the list. */
  pageSize?: number | undefined;
}

export interface ListPage<Item> {
  /** May be few or none though more follow. */
  items: Item[];
  /** Undefined at the end of the list. */
  nextCursor: string | undefined;
}

/** Iterate it for every item, or ask it for one page at a time. */
export interface Listing<Item> extends AsyncGenerator<Item> {
  page(cursor?: string): Promise<ListPage<Item>>;
}

export interface ManyProgress {
  count: number;
  /** Only from a dry run. */
  byKind?: Record<Trigger["kind"], number>;
}

export interface ManyOptions extends IdempotentCallOptions {
  /** Only count. */
  dryRun?: boolean | undefined;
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
export interface TriggerUpdate {
  set?: {
    /** Replaces each URL's scheme, host and port. Needs an admin key. */
    origin?: string | undefined;
    url?: string | undefined;
    headers?: HeaderChanges | undefined;
    tags?: readonly string[] | undefined;
  };
  /** Moves pending triggers, such as by `1h` or `-2d`. */
  shift?: string;
}

export interface PreviewQuery {
  scheduledAt: Time;
  timezone?: string | undefined;
  /** Runs strictly after this. Default now. */
  from?: Time | undefined;
  count?: number | undefined;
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
