import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";
import type { Execution } from "../../../../shared/contract/replies.ts";
import { IS_PORTAL } from "../api/addresses.ts";
import { api } from "../api/client.ts";
import { useTriggerOfRow } from "../api/queries.ts";
import { formatBytes } from "../text/quantities.ts";
import { TextBlock } from "../ui/message-parts.tsx";
import { Problem } from "../ui/states.tsx";

/** The start that every attempt records, and on request the whole of one that was kept. */
export function ResponseBody({ execution }: { execution: Execution }): ReactElement {
  const { id, responseBody, responseSize, responseTruncated } = execution;
  const isKept = useTriggerOfRow(execution).data?.keepResponse && !IS_PORTAL;
  const {
    data: whole,
    error,
    isFetching,
    refetch,
  } = useQuery({
    queryKey: ["response", id],
    queryFn: ({ signal }) => api().executions.response(id, { signal }),
    enabled: false,
    gcTime: 0,
  });
  const notes = [
    responseSize !== null && formatBytes(responseSize),
    (whole ? whole.truncated : responseTruncated) &&
      `of which only the start is ${isKept && !whole ? "shown" : "kept"}`,
    whole?.body === null && "binary, shown as Base64",
  ];
  return (
    <div className="stack">
      <TextBlock
        name="Response body"
        note={notes.filter(Boolean).join(", ")}
        text={whole ? (whole.body ?? whole.bodyBase64) : (responseBody ?? "")}
      />
      {isKept && (
        <div>
          <button
            type="button"
            className="small"
            aria-disabled={isFetching || whole !== undefined}
            onClick={() => isFetching || whole || refetch()}
          >
            Show the whole answer
          </button>
        </div>
      )}
      <Problem error={error} />
    </div>
  );
}
