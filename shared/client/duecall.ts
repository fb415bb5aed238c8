import type {
  DeclareReply,
  OVERVIEW_RANGES,
  Overview,
  ProjectReply,
  ScheduleReply,
} from "../contract/replies.ts";
import { Alerts } from "./alerts.ts";
import { Credentials, Keys, QStashSigningKeys, SigningSecrets } from "./credentials.ts";
import { DuecallError } from "./errors.ts";
import { withinItem } from "./item-errors.ts";
import { toJsonItem } from "./items.ts";
import { Pauses } from "./pauses.ts";
import { Policies, Tags } from "./policies.ts";
import { Audit, PortalKeys } from "./team.ts";
import { Endpoints, headerText, idempotent, Transport } from "./transport.ts";
import { Executions, Triggers } from "./triggers.ts";
import type {
  CallOptions,
  Declaration,
  DuecallOptions,
  IdempotentCallOptions,
  OverviewOptions,
  PreviewQuery,
  ScheduleOptions,
  TriggerItem,
  TriggerReference,
} from "./types.ts";

/** The client of one project's API. */
export class Duecall extends Endpoints {
  readonly url: string = this.transport.url;
  readonly triggers = new Triggers(this.transport);
  readonly executions = new Executions(this.transport);
  readonly policies = new Policies(this.transport);
  readonly tags = new Tags(this.transport);
  readonly pauses = new Pauses(this.transport);
  readonly keys = new Keys(this.transport);
  readonly credentials = new Credentials(this.transport);
  readonly signingSecrets = new SigningSecrets(this.transport);
  readonly qstashKeys = new QStashSigningKeys(this.transport);
  readonly alerts = new Alerts(this.transport);
  readonly audit = new Audit(this.transport);
  readonly portalKeys = new PortalKeys(this.transport);

  constructor(options: DuecallOptions) {
    super(new Transport(options));
  }

  /** Like `fetch(url, options)`, but at `scheduledAt`. The method is GET, or POST if there is a body. */
  async schedule(url: string | URL, options: ScheduleOptions): Promise<ScheduleReply> {
    const { signal, idempotencyKey, ...trigger } = options;
    const method = trigger.method ?? (trigger.body === undefined || trigger.body === null ? "GET" : "POST");
    try {
      // /schedule would store, and later send, the headers that fetch adds by itself.
      const [reply] = await this.bulk([{ ...trigger, url, method }], { signal, idempotencyKey });
      return reply as ScheduleReply;
    } catch (error) {
      if (!(error instanceof DuecallError) || !error.isRefusal) throw error;
      const { message, field } = withinItem(error);
      throw new DuecallError(error.tag, message, { status: error.status, field });
    }
  }

  /** Schedules up to 1,000 triggers (4 MiB), or none if one is invalid. The replies are in the items' order. */
  async bulk(items: readonly TriggerItem[], options?: IdempotentCallOptions): Promise<ScheduleReply[]> {
    return (await this.#sendItems<{ results: ScheduleReply[] }>("/bulk", { items }, options)).results;
  }

  /** Makes a scope's pending triggers equal the list, and returns their custom keys by what happened. */
  declare(declaration: Declaration, options?: IdempotentCallOptions): Promise<DeclareReply> {
    return this.#sendItems("/declare", declaration, options);
  }

  /** Once this resolves, no attempt starts. A running or finished trigger gives `Gone`. */
  async cancel(trigger: TriggerReference, options?: CallOptions): Promise<void> {
    const { triggerId, customKey }: { triggerId?: string; customKey?: string } = trigger;
    const headers = {
      ...(triggerId !== undefined && { "ttr-trigger-id": encodeURIComponent(triggerId) }),
      ...(customKey !== undefined && { "ttr-custom-key": headerText(customKey) }),
    };
    await this.transport.call("DELETE", "/cancel", { ...options, headers, repeat: "refused" });
  }

  /** When a time or cron would run. Stores nothing. */
  async preview(query: PreviewQuery, options?: CallOptions): Promise<string[]> {
    return this.transport.one("times", "GET", "/preview", { ...options, query: { ...query } });
  }

  /** The project and the key in use. */
  project(options?: CallOptions): Promise<ProjectReply> {
    return this.transport.call("GET", "/project", options);
  }

  /** Outcomes and lateness over time, and what is due next. */
  overview(
    range: (typeof OVERVIEW_RANGES)[number] = "1h",
    { tag, ...options }: OverviewOptions = {},
  ): Promise<Overview> {
    return this.transport.call("GET", "/overview", { ...options, query: { range, tag } });
  }

  async #sendItems<Reply>(
    path: string,
    body: { items: readonly TriggerItem[] },
    options?: IdempotentCallOptions,
  ): Promise<Reply> {
    const json = { ...body, items: await Promise.all(body.items.map(toJsonItem)) };
    return this.transport.call("POST", path, { ...idempotent(options), json });
  }
}
