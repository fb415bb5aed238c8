import { type ReactElement, useRef } from "react";
import { Link } from "wouter";
import type { TriggerQuery } from "../../../../shared/client/types.ts";
import { May } from "../access/roles.tsx";
import { triggerPath } from "../api/addresses.ts";
import { useTriggers } from "../api/paged-list.ts";
import { BulkDialog } from "../bulk/bulk-dialog.tsx";
import type { BulkAction } from "../bulk/bulk-runs.ts";
import { UpdateDialog } from "../bulk/update-dialog.tsx";
import { FaultyAddress } from "../filters/faulty-address.tsx";
import { FilterBar } from "../filters/filter-bar.tsx";
import { TRIGGER_FILTER_NAMES, TriggerFilterFields, type TypedFilters } from "../filters/trigger-filters.tsx";
import { TagPanel } from "../policies/tag-panel.tsx";
import { useAddressQuery } from "../ui/address-query.ts";
import { ListView, RetentionNotice } from "../ui/list-view.tsx";
import { openDialog } from "../ui/open-dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { TriggersTable } from "./triggers-table.tsx";

const VERBS: Record<BulkAction, string> = {
  erase: "Erase",
  cancel: "Cancel",
  update: "Change",
  dismiss: "Dismiss",
  replay: "Replay",
};

function FilteredTriggers({
  query,
  onChange,
}: {
  query: TypedFilters;
  onChange(changes: TypedFilters): void;
}): ReactElement {
  const { sort, ...given } = query;
  const isByDueTime = sort?.toLowerCase() === "due";
  // An action has no order, so it is told what this one implies.
  const filters = isByDueTime ? { status: "pending", ...given } : given;
  const isFiltered = Object.keys(filters).length > 0;
  const list = useTriggers(query as TriggerQuery, 50);
  const filterBar = useRef<HTMLFormElement>(null);

  function open(action: BulkAction): void {
    // A half-typed date is not among the filters yet.
    if (!filterBar.current?.reportValidity()) return;
    openDialog((close) =>
      action === "update" ? (
        <UpdateDialog filters={filters} onClose={close} />
      ) : (
        <BulkDialog title={`${VERBS[action]} matching triggers`} {...{ action, filters }} onClose={close} />
      ),
    );
  }

  const isOfDeadLetters = filters.outcome === "failed" || filters.failedSince !== undefined;
  const offered = (Object.keys(VERBS) as BulkAction[]).filter(
    (each) => each !== "dismiss" || isOfDeadLetters,
  );
  const actions = isFiltered ? (
    <>
      <Link href="/triggers">Clear filters</Link>
      {offered.map((each) => (
        <May key={each} right={each === "erase" ? "admin" : "write"}>
          <button
            type="button"
            className="small"
            aria-label={`${VERBS[each]} matching…`}
            onClick={() => open(each)}
          >
            <span>
              {VERBS[each]}
              <span className="not-on-phone"> matching</span>…
            </span>
          </button>
        </May>
      ))}
    </>
  ) : (
    <May right="write">
      <Link href="/schedule" className="button primary">
        Schedule a request
      </Link>
    </May>
  );
  const empty = isFiltered ? (
    <Empty title="No trigger matches">Tags and custom keys must match exactly, letter case included.</Empty>
  ) : (
    <Empty title="No triggers yet">
      Call <code>/schedule</code> from your code, or <Link href="/schedule">try one from here</Link>.
    </Empty>
  );
  const order = isByDueTime ? "soonest first" : "newest first";
  const summary = filters.recurringId ? (
    <>
      Instances of <Link href={triggerPath(filters.recurringId)}>one recurring trigger</Link>, {order}.
    </>
  ) : (
    `Every ${isByDueTime ? "pending" : "scheduled"} request, ${order}.`
  );

  return (
    <Page title="Triggers" summary={summary} actions={actions}>
      <FilterBar ref={filterBar} filters={query}>
        <TriggerFilterFields filters={query} onChange={onChange} />
      </FilterBar>
      {(filters.since ?? filters.until ?? filters.failedSince) && <RetentionNotice list={list} />}
      {filters.tag && (
        <div className="last-on-phone">
          <TagPanel tag={filters.tag} />
        </div>
      )}
      <div className="panel">
        <ListView list={list} empty={empty}>
          {(triggers) => <TriggersTable label="Triggers" triggers={triggers} />}
        </ListView>
      </div>
    </Page>
  );
}

export function TriggersPage(): ReactElement {
  const { values, fault, change } = useAddressQuery(TRIGGER_FILTER_NAMES);
  return fault ? (
    <FaultyAddress title="Triggers" fault={fault} />
  ) : (
    <FilteredTriggers query={values} onChange={change} />
  );
}
