import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import type {
  ExecutionFilter,
  Listing,
  ListOptions,
  ListPage,
  TriggerQuery,
} from "../../../../shared/client/types.ts";
import type { Execution, Trigger } from "../../../../shared/contract/replies.ts";
import { useRemembered } from "../ui/remembered.ts";
import { api, isRefusal } from "./client.ts";
import { POLL_MS, usePolling } from "./polling.ts";

export interface PagedList<Row> {
  rows: Row[];
  /** Whether more is being read to fill the rows asked for. */
  isSearching: boolean;
  /** Only when this is false may the list be called complete, or empty. */
  mayHaveMore: boolean;
  /** Set if part of the period is past retention. */
  keptSince: string | undefined;
  error: Error | null;
  showMore(): void;
  refetch(): void;
}

interface Paging<Row> {
  pageSize: number;
  pollMs?(rows: Row[]): number;
}

/** How many calls one step may make before it asks whether to go on, as each one is billed. */
const MAX_CALLS = 100;
const LONGEST_LAG_MS = 30_000;

type Identified = { id: string } | { tag: string };
const idOf = (row: Identified): string => ("id" in row ? row.id : row.tag);

/** `head` is a later reading of the list's start. */
function withHead<Row extends Identified>(rows: Row[], head: Row[]): Row[] {
  const ids = new Set(head.map(idOf));
  return [...head, ...rows.slice(rows.findLastIndex((row) => ids.has(idOf(row))) + 1)];
}

/** A filtered page may be short or empty though more follows, so this reads on until it has a full one. */
export function usePagedList<Row extends Identified>(
  key: [list: string, filters?: object],
  list: (options: ListOptions) => Listing<Row>,
  { pageSize, pollMs = () => POLL_MS.usual }: Paging<Row>,
): PagedList<Row> {
  const every = usePolling();
  const name = JSON.stringify([...key, pageSize]);
  const [steps, setSteps] = useRemembered(name, 1);
  const rowsOf = (pages: ListPage<Row>[]): Row[] => pages.flatMap(({ items }) => items);

  const query = useInfiniteQuery({
    queryKey: ["list", name],
    queryFn: ({ pageParam: cursor, signal }) => list({ pageSize, signal }).page(cursor || undefined),
    initialPageParam: "",
    getNextPageParam: (page) => page.nextCursor,
    // A refresh reads every page again, so a long list is refreshed less often.
    refetchInterval({ state }) {
      const pages = state.data?.pages ?? [];
      const pageMs = pollMs(rowsOf(pages));
      return (
        !isRefusal(state.error) && every(Math.max(pageMs, Math.min(pageMs * pages.length, LONGEST_LAG_MS)))
      );
    },
  });
  const pages = query.data?.pages ?? [];
  const known = rowsOf(pages);

  // News shows at the start of a list, so its first page keeps the usual pace.
  const headMs = every(pollMs(known));
  const head = useQuery({
    queryKey: ["list head", name],
    queryFn: ({ signal }) => list({ pageSize, signal }).page(),
    enabled: pages.length > 1 && headMs !== false,
    refetchInterval: headMs,
    gcTime: 0,
  });
  const rows =
    head.data && head.dataUpdatedAt > query.dataUpdatedAt ? withHead(known, head.data.items) : known;

  const wantedRows = steps * pageSize;
  const needsNextPage =
    query.hasNextPage && !query.isError && known.length < wantedRows && pages.length < steps * MAX_CALLS;
  const { fetchNextPage, isFetching } = query;
  // The count of pages is watched too, as a quick one can arrive with no render while it is fetched.
  useEffect(() => {
    if (needsNextPage && !isFetching) void fetchNextPage({ cancelRefetch: false });
  }, [needsNextPage, isFetching, fetchNextPage, pages.length]);

  return {
    rows: rows.slice(0, wantedRows),
    isSearching: query.isPending || needsNextPage,
    mayHaveMore: query.data === undefined || query.hasNextPage || rows.length > wantedRows,
    keptSince: pages[0]?.keptSince,
    error: query.error,
    showMore: () => setSteps(steps + 1),
    refetch: () => void query.refetch(),
  };
}

export function useTriggers(filter: TriggerQuery, pageSize: number): PagedList<Trigger> {
  return usePagedList(["triggers", filter], (options) => api().triggers.list(filter, options), { pageSize });
}

export function useExecutions(filter: ExecutionFilter, pageSize: number): PagedList<Execution> {
  return usePagedList(["executions", filter], (options) => api().executions.list(filter, options), {
    pageSize,
  });
}
