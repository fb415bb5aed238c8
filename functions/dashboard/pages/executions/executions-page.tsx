import type { ReactElement } from "react";
import { Link } from "wouter";
import type { ExecutionFilter } from "../../../../shared/client/types.ts";
import type { Execution } from "../../../../shared/contract/replies.ts";
import { triggerPath } from "../api/addresses.ts";
import { useExecutions } from "../api/paged-list.ts";
import { useTriggerOfRow } from "../api/queries.ts";
import { ReplayDeadLetters } from "../bulk/replay-dead-letters.tsx";
import { FaultyAddress } from "../filters/faulty-address.tsx";
import { FilterBar } from "../filters/filter-bar.tsx";
import { OUTCOME_LABELS, PeriodFilter, TypedFilter } from "../filters/filter-fields.tsx";
import { PAST_PERIODS } from "../filters/periods.ts";
import { type AddressValues, useAddressQuery } from "../ui/address-query.ts";
import { Checkbox, SelectField } from "../ui/fields.tsx";
import { ListView, RetentionNotice } from "../ui/list-view.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { SOURCE_LABELS } from "./execution-result.tsx";
import { ExecutionRow, executionColumns } from "./execution-row.tsx";
import { ExecutionTrigger } from "./execution-trigger.tsx";

const COLUMNS = executionColumns({ name: "Trigger", width: "rest" }, { name: "Attempt", width: "medium" });

function Row({ execution }: { execution: Execution }): ReactElement {
  const { attemptNumber, triggeredBy, isDeadLetter } = execution;
  const trigger = useTriggerOfRow(execution).data;
  const wasReplayed = isDeadLetter && trigger !== undefined && trigger.attempts > attemptNumber;
  return (
    <ExecutionRow execution={execution}>
      <td className="lead">
        <ExecutionTrigger execution={execution} trigger={trigger} />
      </td>
      <td>
        #{attemptNumber} <span className="muted">{SOURCE_LABELS[triggeredBy]}</span>
        {wasReplayed && (
          <span className="subline">
            {trigger.outcome === "succeeded" ? "succeeded since" : "replayed since"}
          </span>
        )}
      </td>
    </ExecutionRow>
  );
}

const FILTER_NAMES = ["deadLetterOnly", "tag", "outcome", "since", "until", "triggerId"] as const;
type Filters = AddressValues<(typeof FILTER_NAMES)[number]>;

function FilteredExecutions({
  query,
  onChange,
}: {
  query: Filters;
  onChange(changes: Filters): void;
}): ReactElement {
  const { deadLetterOnly: flag, ...filters } = query;
  const deadLetterOnly = flag?.toLowerCase() === "true";
  const list = useExecutions({ ...(filters as ExecutionFilter), deadLetterOnly }, 25);
  const isFiltered = Object.keys(filters).length > 0;
  const empty = isFiltered ? (
    <Empty title="No attempt matches" />
  ) : deadLetterOnly ? (
    <Empty title="No dead letters">A failed attempt that will not be retried would be listed here.</Empty>
  ) : (
    <Empty title="Nothing has been sent yet">Each attempt to send a request is listed here.</Empty>
  );
  return (
    <Page
      title="Executions"
      summary={
        filters.triggerId ? (
          <>
            The attempts of <Link href={triggerPath(filters.triggerId)}>one trigger</Link>, newest first.
          </>
        ) : (
          "Every attempt to send a request, newest first."
        )
      }
      actions={
        <>
          {isFiltered && <Link href="/executions">Clear filters</Link>}
          {filters.outcome !== "succeeded" && (
            <ReplayDeadLetters {...filters} className={deadLetterOnly ? "primary" : undefined} />
          )}
        </>
      }
    >
      <FilterBar filters={query}>
        <TypedFilter label="Tag" value={filters.tag} onCommit={(tag) => onChange({ tag })} />
        <SelectField<string>
          label="Outcome"
          options={OUTCOME_LABELS}
          value={filters.outcome ?? ""}
          onChange={(outcome) => onChange({ outcome })}
        />
        <PeriodFilter label="Started" periods={PAST_PERIODS} bounds={filters} onChange={onChange} />
        <Checkbox
          label="Only dead letters"
          value={deadLetterOnly}
          onChange={(isOn) => onChange({ deadLetterOnly: isOn ? "true" : undefined })}
        />
      </FilterBar>
      {(filters.since ?? filters.until) && <RetentionNotice list={list} />}
      <div className="panel">
        <ListView list={list} empty={empty}>
          {(executions) => (
            <Table label="Executions" columns={COLUMNS}>
              {executions.map((execution) => (
                <Row key={execution.id} execution={execution} />
              ))}
            </Table>
          )}
        </ListView>
      </div>
    </Page>
  );
}

export function ExecutionsPage(): ReactElement {
  const { values, fault, change } = useAddressQuery(FILTER_NAMES);
  return fault ? (
    <FaultyAddress title="Executions" fault={fault} />
  ) : (
    <FilteredExecutions query={values} onChange={change} />
  );
}
