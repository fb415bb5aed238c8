import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Execution, Trigger } from "../../../../shared/contract/replies.ts";
import { May } from "../access/roles.tsx";
import { withQuery } from "../api/addresses.ts";
import { useExecutions, useTriggers } from "../api/paged-list.ts";
import { useTriggerOfRow } from "../api/queries.ts";
import { ReplayDeadLetters } from "../bulk/replay-dead-letters.tsx";
import { ExecutionResult } from "../executions/execution-result.tsx";
import { ExecutionTrigger } from "../executions/execution-trigger.tsx";
import { ConfirmReplay } from "../triggers/trigger-dialogs.tsx";
import { nameOf, StatusBadge } from "../triggers/trigger-labels.tsx";
import { TriggersTable } from "../triggers/triggers-table.tsx";
import { ListView } from "../ui/list-view.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Panel } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { TimeAndAge } from "../ui/time.tsx";

const SHOWN_ROWS = 5;

const COLUMNS: Column[] = [
  { name: "Trigger", width: "rest" },
  { name: "Why", width: "rest" },
  { name: "Failed", width: "medium" },
  { name: "Since then", width: "narrow", isUnlabelled: true },
];

function SinceThen({ execution, trigger }: { execution: Execution; trigger: Trigger }): ReactElement {
  if (trigger.outcome !== "failed") return <StatusBadge trigger={trigger} />;
  if (trigger.dismissedAt !== null) return <span className="muted">Dismissed</span>;
  if (trigger.attempts > execution.attemptNumber) return <span className="muted">Failed again</span>;
  return (
    <May right="write">
      {/* Rows move as failures arrive, so a click is confirmed against the trigger's name. */}
      <DialogButton
        className="small"
        aria-label={`Replay ${nameOf(trigger)}`}
        dialog={(close) => <ConfirmReplay trigger={trigger} onClose={close} />}
      >
        Replay
      </DialogButton>
    </May>
  );
}

function DeadLetterRow({ execution }: { execution: Execution }): ReactElement {
  const trigger = useTriggerOfRow(execution).data;
  return (
    <tr>
      <td className="lead">
        <ExecutionTrigger execution={execution} trigger={trigger} />
      </td>
      <td className="lead">
        <ExecutionResult execution={execution} />
      </td>
      <td>
        <TimeAndAge at={execution.completedAt ?? execution.startedAt} />
      </td>
      <td className="row-actions">{trigger && <SinceThen execution={execution} trigger={trigger} />}</td>
    </tr>
  );
}

/** Executions, as triggers are listed by when they were made, and last month's may be the one that just failed. */
export function DeadLettersPanel({ tag }: { tag?: string }): ReactElement {
  const list = useExecutions({ deadLetterOnly: true, tag }, SHOWN_ROWS);
  const actions = list.rows.length > 0 && (
    <>
      <Link href={withQuery("/triggers", { outcome: "failed", tag })}>Failed triggers</Link>
      <ReplayDeadLetters tag={tag} className="small" />
    </>
  );
  return (
    <Panel title="Latest dead letters" actions={actions}>
      <ListView list={list} empty={<Empty title="No dead letters" />}>
        {(executions) => (
          <Table label="Latest dead letters" columns={COLUMNS}>
            {executions.map((execution) => (
              <DeadLetterRow key={execution.id} execution={execution} />
            ))}
          </Table>
        )}
      </ListView>
    </Panel>
  );
}

export function RetryingPanel({ tag }: { tag?: string }): ReactElement | null {
  const filter = { status: "retrying", sort: "due", tag } as const;
  const list = useTriggers(filter, SHOWN_ROWS);
  if (list.rows.length === 0 && !list.error && (list.isSearching || !list.mayHaveMore)) return null;
  return (
    <Panel title="Retrying" actions={<Link href={withQuery("/triggers", filter)}>See all</Link>}>
      <ListView list={list} empty={null}>
        {(triggers) => <TriggersTable label="Retrying" triggers={triggers} />}
      </ListView>
    </Panel>
  );
}
