import { type ReactElement, useEffect, useEffectEvent } from "react";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { useExecutions } from "../api/paged-list.ts";
import { isFailure, SOURCE_LABELS } from "../executions/execution-result.tsx";
import { ExecutionRow, executionColumns } from "../executions/execution-row.tsx";
import { ListView } from "../ui/list-view.tsx";
import { Empty } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";

const COLUMNS = executionColumns({ name: "Attempt", width: "narrow" }, { name: "Source", width: "narrow" });

export function Attempts({ trigger }: { trigger: Trigger }): ReactElement {
  const list = useExecutions({ triggerId: trigger.id }, 20);

  // The trigger is polled more often than this list, and the two must not disagree for long.
  const refetch = useEffectEvent(list.refetch);
  const { attempts, status } = trigger;
  useEffect(() => refetch(), [attempts, status]);

  const empty = <Empty title={attempts === 0 ? "No attempts" : "No attempts on record"} />;
  return (
    <ListView list={list} empty={empty}>
      {(executions) => (
        <Table label="Attempts" columns={COLUMNS}>
          {executions.map((execution, index) => (
            <ExecutionRow
              key={execution.id}
              execution={execution}
              isOpenByDefault={index === 0 && isFailure(execution)}
            >
              <td>#{execution.attemptNumber}</td>
              <td>{SOURCE_LABELS[execution.triggeredBy]}</td>
            </ExecutionRow>
          ))}
        </Table>
      )}
    </ListView>
  );
}
