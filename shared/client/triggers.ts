import type { Execution, KeptResponse, StoredRequest, Trigger } from "../contract/replies.ts";
import { checkDates, toJsonChange } from "./items.ts";
import { type Call, Endpoints, idempotent, segment } from "./transport.ts";
import type {
  CallOptions,
  ExecutionFilter,
  IdempotentCallOptions,
  Listing,
  ListOptions,
  ManyOptions,
  ManyProgress,
  Time,
  TriggerChange,
  TriggerFilter,
  TriggerQuery,
  TriggerUpdate,
} from "./types.ts";

/** The API takes several statuses as one text. An empty list must not come to mean every status. */
function withStatusText<Filter extends TriggerFilter>({
  status,
  ...others
}: Filter): Omit<Filter, "status"> & { status: string | undefined } {
  if (status?.length === 0) throw new TypeError("status must name at least one status");
  return { ...others, status: typeof status === "object" ? status.join(",") : status };
}

type ManyReply = ManyProgress & { nextCursor: string | null };

function sumOf(total: ManyProgress, { count, byKind, asOf }: ManyProgress): ManyProgress {
  if (!byKind) return { count: total.count + count };
  const sum = (kind: Trigger["kind"]): number => byKind[kind] + (total.byKind?.[kind] ?? 0);
  return {
    count: total.count + count,
    asOf,
    byKind: { "one-shot": sum("one-shot"), recurring: sum("recurring"), instance: sum("instance") },
  };
}

export class Triggers extends Endpoints {
  async get(id: string, options?: CallOptions): Promise<Trigger> {
    return this.#one("GET", id, "", options);
  }

  /** Newest first, unless `sort` is `due`. */
  list(filter: TriggerQuery = {}, options?: ListOptions): Listing<Trigger> {
    return this.transport.list("/triggers", "triggers", withStatusText(filter), options);
  }

  /** The stored request with its secrets. Needs an admin key. */
  async request(id: string, options?: CallOptions): Promise<StoredRequest> {
    return this.transport.one("request", "GET", `/triggers/${segment(id)}/request`, options);
  }

  /** Changes the fields that are given, and keeps the rest. A finished trigger is sent only when replayed. */
  async update(id: string, change: TriggerChange, options?: CallOptions): Promise<Trigger> {
    return this.#one("PATCH", id, "", { ...options, json: await toJsonChange(change) });
  }

  /** Makes a pending trigger due now. For a recurring one, adds an instance and returns that. */
  async run(id: string, options?: IdempotentCallOptions): Promise<Trigger> {
    return this.#one("POST", id, "/run", idempotent(options));
  }

  /** Makes an instance, due now, for each of a recurring trigger's runs in a past period, ends included. */
  async backfill(
    id: string,
    period: { since: Time; until: Time; dryRun?: boolean | undefined },
    options?: IdempotentCallOptions,
  ): Promise<{ count: number }> {
    checkDates(period);
    const call = { ...idempotent(options), json: period };
    return this.transport.call("POST", `/triggers/${segment(id)}/backfill`, call);
  }

  /** A recurring trigger makes no runs until it is resumed, or until `until`. */
  async pause(
    id: string,
    { signal, ...json }: CallOptions & { until?: Time | undefined } = {},
  ): Promise<Trigger> {
    checkDates(json);
    return this.#one("POST", id, "/pause", { signal, json });
  }

  async resume(id: string, options?: CallOptions): Promise<Trigger> {
    return this.#one("POST", id, "/resume", options);
  }

  /** Cancels it, and within a minute removes all that is stored of it. Needs an admin key. */
  async erase(id: string, options?: CallOptions): Promise<void> {
    await this.transport.delete(`/triggers/${segment(id)}`, options);
  }

  /** Sends a `completed`, `expired`, `skipped` or `retrying` trigger now. */
  async replay(id: string, options?: CallOptions): Promise<Trigger> {
    return this.#one("POST", id, "/replay", { ...options, repeat: "doubled" });
  }

  /** Unlike `Duecall.cancel`, this also takes a running trigger: its attempt finishes, and no retry follows. */
  async cancel(id: string, options?: CallOptions): Promise<Trigger> {
    return this.#one("POST", id, "/cancel", { ...options, repeat: "refused" });
  }

  /** Takes a dead letter out of `outcome: "failed"` and of replays by filter. `outcome: "dismissed"` finds it. */
  async dismiss(id: string, options?: CallOptions): Promise<Trigger> {
    return this.#one("POST", id, "/dismiss", options);
  }

  /** Dismisses every dead letter that matches, and returns how many there were. */
  dismissMany(filter: TriggerFilter, options: ManyOptions = {}): Promise<number> {
    return this.#many("/triggers/dismiss", filter, options);
  }

  /** Replays every match, and returns how many there were. Successes need `outcome: "succeeded"`. */
  replayMany(filter: TriggerFilter, options: ManyOptions = {}): Promise<number> {
    return this.#many("/triggers/replay", filter, options);
  }

  /** Cancels every match, and returns how many there were. */
  cancelMany(filter: TriggerFilter, options: ManyOptions = {}): Promise<number> {
    return this.#many("/triggers/cancel", filter, options);
  }

  /** Changes or moves every match, and returns how many there were. */
  updateMany(filter: TriggerFilter, update: TriggerUpdate, options: ManyOptions = {}): Promise<number> {
    return this.#many("/triggers/update", { ...filter, ...update }, options);
  }

  /** Erases every match, and returns how many there were. Needs an admin key. */
  eraseMany(filter: TriggerFilter, options: ManyOptions = {}): Promise<number> {
    return this.#many("/triggers/erase", filter, options);
  }

  #one(method: string, id: string, action: string, call?: Call): Promise<Trigger> {
    return this.transport.one("trigger", method, `/triggers/${segment(id)}${action}`, call);
  }

  async #many(path: string, filter: TriggerFilter, options: ManyOptions): Promise<number> {
    const { signal, onProgress, idempotencyKey, ...settings } = options;
    const call = idempotent({ signal, idempotencyKey });
    let total: ManyProgress = { count: 0 };
    let cursor: string | undefined;
    do {
      const json = { ...withStatusText(filter), ...settings, cursor };
      const page = await this.transport.call<ManyReply>("POST", path, { ...call, json });
      total = sumOf(total, page);
      onProgress?.(total);
      cursor = page.nextCursor ?? undefined;
    } while (cursor !== undefined);
    return total.count;
  }
}

export class Executions extends Endpoints {
  /** Newest first. */
  list(filter: ExecutionFilter = {}, options?: ListOptions): Listing<Execution> {
    return this.transport.list("/executions", "executions", { ...filter }, options);
  }

  /** The whole response, for a trigger with `keepResponse`. */
  async response(id: string, options?: CallOptions): Promise<KeptResponse> {
    return this.transport.one("response", "GET", `/executions/${segment(id)}/response`, options);
  }
}
