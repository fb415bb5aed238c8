import type { ReactElement } from "react";
import type { Execution } from "../../../../shared/contract/replies.ts";
import { formatMs } from "../text/quantities.ts";
import { Badge } from "../ui/badge.tsx";
import { HeaderBlock, TextBlock, TraceId } from "../ui/message-parts.tsx";
import { Fact } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { ResponseBody } from "./response-body.tsx";

export const SOURCE_LABELS: Record<Execution["triggeredBy"], string> = {
  schedule: "Schedule",
  retry: "Retry",
  replay: "Replay",
};

/** A job that was accepted with a 202 and then failed has that status and an error. */
export function isFailure({ status, responseStatus, errorMessage }: Execution): boolean {
  return status === "complete" && (errorMessage !== null || Math.floor((responseStatus ?? 0) / 100) !== 2);
}

function ResultBadge({ execution }: { execution: Execution }): ReactElement {
  const { status, responseStatus, errorMessage } = execution;
  if (status === "started") return <Badge tone="info">Running</Badge>;
  if (responseStatus !== null)
    return <Badge tone={isFailure(execution) ? "bad" : "good"}>{responseStatus}</Badge>;
  if (errorMessage?.startsWith("Request timed out")) return <Badge tone="warning">TIMEOUT</Badge>;
  return <Badge tone="bad">ERROR</Badge>;
}

/** The badges, and under them the start of the best explanation of a failure that there is. */
export function ExecutionResult({ execution }: { execution: Execution }): ReactElement {
  const { errorMessage, responseBody, responseStatus } = execution;
  const reason = responseStatus === null ? errorMessage : responseBody || errorMessage;
  return (
    <>
      <span className="badges">
        <ResultBadge execution={execution} />
        {execution.isDeadLetter && <Badge tone="fatal">DEAD</Badge>}
      </span>
      {isFailure(execution) && <span className="subline">{reason?.slice(0, 200)}</span>}
    </>
  );
}

export function ExecutionDetails({ execution }: { execution: Execution }): ReactElement {
  const { scheduledAt, startedAt, completedAt, errorMessage, responseHeaders } = execution;
  const lateMs = Math.max(0, Date.parse(startedAt) - Date.parse(scheduledAt));
  return (
    <div className="stack">
      {errorMessage !== null && <TextBlock name="Error" text={errorMessage} />}
      {execution.responseStatus !== null && (
        <div className="side-by-side">
          <ResponseBody execution={execution} />
          <HeaderBlock name="Response headers" headers={responseHeaders ?? {}} />
        </div>
      )}
      <dl className="facts inline">
        <Fact name="Due">
          <Time at={scheduledAt} />
        </Fact>
        <Fact name="Started">{formatMs(lateMs)} later</Fact>
        <Fact name="Ended">{completedAt && <Time at={completedAt} />}</Fact>
        <Fact name="Sent to">
          <span className="mono">{execution.url}</span>
        </Fact>
        <Fact name="Trace">{execution.traceId && <TraceId id={execution.traceId} />}</Fact>
      </dl>
    </div>
  );
}
