import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import pLimit from "p-limit";
import type { CallOptions, Listing, ListPage, PreviewQuery } from "../../../../shared/client/types.ts";
import type { Pause } from "../../../../shared/contract/flow-endpoints.ts";
import type {
  Execution,
  ProjectReply,
  TagPolicy,
  TagStatus,
  Trigger,
} from "../../../../shared/contract/replies.ts";
import { isTag } from "../../../../shared/rules/tags.ts";
import { api, isRefusal, readProject } from "./client.ts";
import { type PagedList, usePagedList } from "./paged-list.ts";
import { POLL_MS, usePolling } from "./polling.ts";
import { session } from "./session.ts";

/** A table looks something up for each row, and a new AWS account runs only ten Lambdas at once. */
const inTurn = pLimit(3);

export function useProject(): UseQueryResult<ProjectReply> {
  return useQuery({
    queryKey: ["project"],
    queryFn: ({ signal }) => readProject(session.get().apiKey ?? "", signal),
    staleTime: POLL_MS.slow,
  });
}

function isMoving({
  status,
  blockedReason,
  nextAttemptAt,
  scheduledAt,
  ackTimeoutSeconds,
}: Trigger): boolean {
  // A job may run for days.
  if ((status === "running" && ackTimeoutSeconds === null) || (status === "queued" && blockedReason === null))
    return true;
  const isPending = status === "registered" || status === "retrying";
  return isPending && Math.abs(Date.parse(nextAttemptAt ?? scheduledAt) - Date.now()) < 2 * POLL_MS.usual;
}

export function useTrigger(id: string): UseQueryResult<Trigger> {
  const every = usePolling();
  return useQuery({
    queryKey: ["trigger", id],
    queryFn: ({ signal }) => api().triggers.get(id, { signal }),
    refetchInterval: ({ state }) =>
      !isRefusal(state.error) && every(state.data && isMoving(state.data) ? POLL_MS.moving : POLL_MS.usual),
  });
}

/** For a row of a long list, which asks again only while there may be news. */
export function useTriggerOfRow({ triggerId, isDeadLetter }: Execution): UseQueryResult<Trigger> {
  const every = usePolling();
  return useQuery({
    queryKey: ["trigger", triggerId],
    queryFn: ({ signal }) => inTurn(() => api().triggers.get(triggerId, { signal })),
    staleTime: POLL_MS.slow,
    refetchInterval({ state: { data: trigger } }) {
      if (trigger && isMoving(trigger)) return every(POLL_MS.usual);
      // Someone else may replay it.
      return isDeadLetter && trigger?.outcome !== "succeeded" && every(2 * POLL_MS.slow);
    },
  });
}

/** For the lists that the API gives whole. */
export function useWholeList<Item>(
  name: string,
  list: (options: CallOptions) => Listing<Item>,
  pollMs: (items: Item[]) => number = () => POLL_MS.slow,
): UseQueryResult<Item[]> {
  const every = usePolling();
  return useQuery({
    queryKey: [name],
    queryFn: async ({ signal }) => (await list({ signal }).page()).items,
    refetchInterval: ({ state }) => every(pollMs(state.data ?? [])),
    // Each row of a table may ask for it.
    staleTime: POLL_MS.moving,
  });
}

/** The first few thousand, of all or of those that a tag or pattern covers. */
export function usePolicies(tag?: string): UseQueryResult<ListPage<TagPolicy>> {
  return useQuery({
    queryKey: ["policies", tag],
    queryFn: ({ signal }) => api().policies.list({ tag, signal }).page(),
    refetchInterval: usePolling()(POLL_MS.slow),
    staleTime: POLL_MS.moving,
  });
}

export function usePauses(): UseQueryResult<Pause[]> {
  return useWholeList(
    "pauses",
    (options) => api().pauses.list(options),
    (pauses) => Math.max(POLL_MS.slow, backlogPollMs(pauses)),
  );
}

/** The API counts a backlog by reading it, so a long one is asked about less often. */
function backlogPollMs(rows: { waiting: number }[]): number {
  const waiting = rows.reduce((sum, row) => sum + row.waiting, 0);
  return Math.min(POLL_MS.usual + waiting, 60_000);
}

export function useWaitingTags(): PagedList<TagStatus> {
  return usePagedList<TagStatus>(["tags"], (options) => api().tags.list(options), {
    pageSize: 10,
    pollMs: backlogPollMs,
  });
}

export function useTagStatus(tag: string): UseQueryResult<TagStatus> {
  const every = usePolling();
  return useQuery({
    queryKey: ["tag", tag],
    queryFn: ({ signal }) => inTurn(() => api().tags.get(tag, { signal })),
    enabled: isTag(tag),
    refetchInterval: ({ state }) =>
      !isRefusal(state.error) && every(backlogPollMs(state.data ? [state.data] : [])),
  });
}

/** Without `from`, the runs are those after now, and so they are read again as time passes. */
export function useNextRuns(timing: PreviewQuery): UseQueryResult<string[]> {
  const every = usePolling();
  return useQuery({
    queryKey: ["preview", timing],
    queryFn: ({ signal }) => api().preview(timing, { signal }),
    enabled: timing.scheduledAt !== "",
    refetchInterval: ({ state }) => !timing.from && !isRefusal(state.error) && every(POLL_MS.usual),
    gcTime: 0,
  });
}
