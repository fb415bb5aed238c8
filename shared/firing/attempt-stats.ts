import { type DeliveryRecord, type ExecutionRecord, isSuccess } from "../model/trigger.ts";
import { latenessClassOf } from "../rules/lateness.ts";
import type { Services } from "../runtime/services.ts";
import { maskUrl } from "../sending/target-url.ts";
import type { Counts } from "../store/stats.ts";
import { OverviewCounts } from "../triggers/overview-counts.ts";

function resultOf(trigger: DeliveryRecord, execution: ExecutionRecord): string {
  if (isSuccess(execution)) return "succeeded";
  return execution.isDeadLetter ? "dead letter" : trigger.status;
}

/** The log line, the metrics and the dashboard's counts for each finished attempt. */
export class AttemptStats {
  readonly #services: Services;
  readonly #counts: OverviewCounts;

  constructor(services: Services) {
    this.#services = services;
    this.#counts = new OverviewCounts(services);
  }

  /** `lateMs` is left out where a limit held the attempt back. */
  note(trigger: DeliveryRecord, execution: ExecutionRecord, lateMs: number | undefined): void {
    const { log, metrics } = this.#services;
    const { endedAt } = execution;
    const count = (name: keyof Counts): void => {
      if (trigger.kind !== "callback") this.#counts.add(trigger, endedAt ?? execution.startedAt, [name]);
    };
    if (lateMs !== undefined) {
      metrics.record("Lateness", lateMs);
      count(`late${latenessClassOf(lateMs)}`);
    }
    // The rest of a job is noted by whoever ends it.
    if (endedAt === undefined) return;
    log.info("Attempt finished", {
      projectId: trigger.projectId,
      triggerId: trigger.id,
      kind: trigger.kind,
      attemptNumber: execution.attemptNumber,
      method: trigger.definition.method,
      url: maskUrl(trigger.definition.url),
      responseStatus: execution.response?.status,
      errorMessage: execution.errorMessage,
      durationMs: endedAt - execution.startedAt,
      lateMs,
      result: resultOf(trigger, execution),
    });
    metrics.record(isSuccess(execution) ? "Succeeded" : "Failed", 1);
    count(isSuccess(execution) ? "succeeded" : "failed");
    if (execution.triggeredBy === "retry") count("retries");
    if (!execution.isDeadLetter) return;
    metrics.record("DeadLetters", 1);
    count("deadLetters");
  }

  async flush(): Promise<void> {
    this.#services.metrics.flush();
    await this.#counts.flush();
  }
}
