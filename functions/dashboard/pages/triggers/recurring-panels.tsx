import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { unambiguousCron } from "../../../../shared/rules/cron-ambiguity.ts";
import { withQuery } from "../api/addresses.ts";
import { useTriggers } from "../api/paged-list.ts";
import { useNextRuns } from "../api/queries.ts";
import { counted } from "../text/quantities.ts";
import { scheduleInWords } from "../text/schedules.ts";
import { ListView } from "../ui/list-view.tsx";
import { Panel } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { When } from "../ui/time.tsx";
import { NextRuns } from "./next-runs.tsx";
import { TriggersTable } from "./triggers-table.tsx";

const SHOWN_RUNS = 5;

function RunsOf({ trigger }: { trigger: Trigger }): ReactElement {
  const { id, cron, schedule, timezone, startsAt, remainingRuns, spreadSeconds, hours, tags, customKey } =
    trigger;
  const runs = useNextRuns({
    scheduledAt: cron === null ? (schedule ?? "") : `cron(${unambiguousCron(cron)})`,
    timezone: timezone ?? undefined,
    // From just before the next run, so that the list starts with it.
    from: new Date(Date.parse(trigger.scheduledAt) - 1000).toISOString(),
    count: SHOWN_RUNS,
    startsAt: startsAt ?? undefined,
    maxRuns: remainingRuns || undefined,
    spreadSeconds: spreadSeconds || undefined,
    hours: hours ?? undefined,
    tags: tags.join() || undefined,
    customKey: customKey ?? undefined,
    triggerId: id,
  });
  return (
    <div>
      <h3>Next runs</h3>
      <Loaded query={runs}>{(times) => <NextRuns times={times} zone={timezone ?? "UTC"} />}</Loaded>
    </div>
  );
}

function NoRuns({ trigger: { status, pausedUntil } }: { trigger: Trigger }): ReactElement {
  if (status === "completed") return <p>It has made its last run.</p>;
  if (status !== "paused") return <p>Cancelled, so it makes no more runs.</p>;
  return (
    <p>
      Paused, so it makes no runs, and none is made up for.{" "}
      {pausedUntil && (
        <>
          It resumes <When at={pausedUntil} />.
        </>
      )}
    </p>
  );
}

export function RecurringPanels({ trigger }: { trigger: Trigger }): ReactElement {
  const { id: recurringId, cron, schedule, timezone, status, remainingRuns } = trigger;
  const instances = useTriggers({ recurringId }, 10);
  return (
    <>
      <Panel title="Schedule">
        <div className="padded side-by-side">
          <div>
            <p className="cron-words">{scheduleInWords(schedule ?? "")}</p>
            <p className="muted">
              <code>{cron ?? schedule}</code> in {timezone ?? "UTC"}
            </p>
            {remainingRuns !== null && <p className="muted">{counted(remainingRuns, "run")} left.</p>}
            {trigger.overlap === "skip" && (
              <p className="muted">A run is skipped while an earlier one is unfinished.</p>
            )}
          </div>
          {status === "active" ? <RunsOf trigger={trigger} /> : <NoRuns trigger={trigger} />}
        </div>
      </Panel>
      <Panel
        title="Instances"
        actions={<Link href={withQuery("/triggers", { recurringId })}>Filter them</Link>}
      >
        <ListView list={instances} empty={<Empty title="No instances" />}>
          {(triggers) => <TriggersTable label="Instances" triggers={triggers} />}
        </ListView>
      </Panel>
    </>
  );
}
