import type { ReactElement, ReactNode } from "react";
import type { PagedList } from "../api/paged-list.ts";
import { Empty, LoadFailure, Loading } from "./states.tsx";
import { Time } from "./time.tsx";

interface ListViewProps<Row> {
  list: PagedList<Row>;
  /** Shown only once the whole list is known to be empty. */
  empty: ReactNode;
  children(rows: Row[]): ReactNode;
}

export function ListView<Row>({ list, empty, children }: ListViewProps<Row>): ReactElement {
  const { rows, error, isSearching, mayHaveMore } = list;
  const hasRows = rows.length > 0;
  const isFirstLoad = !hasRows && isSearching;
  return (
    <>
      {error && <LoadFailure error={error} hasOldData={hasRows || !mayHaveMore} onRetry={list.refetch} />}
      {hasRows && children(rows)}
      {isFirstLoad && <Loading />}
      {!hasRows && !mayHaveMore && empty}
      {!hasRows && mayHaveMore && !isSearching && !error && (
        <Empty title="No match so far">Older records have not been searched yet.</Empty>
      )}
      {mayHaveMore && !isFirstLoad && !error && (
        <div className="list-footer">
          <button type="button" aria-disabled={isSearching} onClick={isSearching ? undefined : list.showMore}>
            {isSearching ? "Searching…" : hasRows ? "Show more" : "Keep searching"}
          </button>
        </div>
      )}
    </>
  );
}

/** For a list of a chosen period. */
export function RetentionNotice({ list: { keptSince } }: { list: PagedList<unknown> }): ReactElement | null {
  if (keptSince === undefined) return null;
  return (
    <p className="muted">
      What ended before <Time at={keptSince} /> is no longer kept.
    </p>
  );
}
