import type { DeliveryRecord } from "../model/trigger.ts";
import { lastReadConfig } from "../projects/config.ts";
import { MINUTE_MS } from "../rules/durations.ts";
import { matchingPolicies, type PolicyIndex } from "../rules/policy-resolution.ts";
import { groupBy } from "../runtime/collections.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { addCounts, type Counts } from "../store/stats.ts";

const WRITES_AT_ONCE = 16;

interface Counted {
  projectId: string;
  tags: string[];
  minute: number;
  names: (keyof Counts)[];
}

/** The tags and patterns of all the policies that cover any of these tags. */
function policyTagsOver(index: PolicyIndex, tags: string[]): Set<string> {
  return new Set(tags.flatMap((tag) => matchingPolicies(index, tag)).map(({ tag }) => tag));
}

/** Gathers the counts behind `/overview`, for the project and for each policy over a trigger's tags. */
export class OverviewCounts {
  readonly #services: Services;
  readonly #unstored: Counted[] = [];

  constructor(services: Services) {
    this.#services = services;
  }

  add({ projectId, definition: { tags } }: DeliveryRecord, at: number, names: (keyof Counts)[]): void {
    this.#unstored.push({ projectId, tags, minute: Math.floor(at / MINUTE_MS) * MINUTE_MS, names });
  }

  /** For a trigger as it was before its replay. A dead letter is counted in the minute in which it failed. */
  addReplay(trigger: DeliveryRecord): void {
    const { status, execution } = trigger;
    if (status === "completed" && execution?.isDeadLetter)
      this.add(trigger, execution.endedAt ?? execution.startedAt, ["replayed"]);
  }

  /** Never throws: a failure only loses counts. */
  async flush(): Promise<void> {
    const byProject = groupBy(this.#unstored.splice(0), ({ projectId }) => projectId);
    await mapConcurrently([...byProject], WRITES_AT_ONCE, ([projectId, counted]) =>
      this.#store(projectId, counted).catch((error) =>
        this.#services.log.warn("Counts for the dashboard not stored", errorFields(error)),
      ),
    );
  }

  async #store(projectId: string, counted: Counted[]): Promise<void> {
    const allTags = counted.flatMap(({ tags }) => tags);
    const index =
      allTags.length > 0 ? (await lastReadConfig(this.#services, projectId, allTags)).index : undefined;
    const scoped = counted.flatMap(({ tags, minute, names }) =>
      [undefined, ...(index ? policyTagsOver(index, tags) : [])].map((tag) => ({ tag, minute, names })),
    );
    const rows = groupBy(scoped, ({ tag = "", minute }) => `${minute} ${tag}`);
    await mapConcurrently([...rows.values()], WRITES_AT_ONCE, (row) => {
      const counts: Counts = {};
      for (const name of row.flatMap(({ names }) => names)) counts[name] = (counts[name] ?? 0) + 1;
      return addCounts(this.#services, { projectId, tag: row[0].tag }, row[0].minute, counts);
    });
  }
}
