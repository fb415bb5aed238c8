import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Execution, Trigger } from "../../../../shared/contract/replies.ts";
import { triggerPath } from "../api/addresses.ts";
import { TagLinks, TriggerLink } from "../triggers/trigger-labels.tsx";

interface ExecutionTriggerProps {
  execution: Execution;
  /** Until it has been read, the execution stands in. */
  trigger: Trigger | undefined;
}

export function ExecutionTrigger({
  execution: { triggerId, url, tags, title, customKey },
  trigger,
}: ExecutionTriggerProps): ReactElement {
  return (
    <>
      {trigger ? (
        <TriggerLink trigger={trigger} />
      ) : (
        <Link href={triggerPath(triggerId)} className="row-link">
          <span className="clipped name">{title ?? customKey ?? triggerId}</span>
          <span className="subline mono">{url}</span>
        </Link>
      )}
      {tags.length > 0 && <TagLinks tags={tags} />}
    </>
  );
}
