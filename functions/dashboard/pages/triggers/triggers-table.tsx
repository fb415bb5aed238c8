import type { ReactElement, ReactNode } from "react";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { scopeInWords } from "../pauses/pause-scope.ts";
import { formatCount } from "../text/quantities.ts";
import { type Column, Table } from "../ui/table.tsx";
import { RelativeTime, TimeAndAge } from "../ui/time.tsx";
import { StatusBadge, TagLinks, TriggerLink, WAIT_REASONS } from "./trigger-labels.tsx";

const COLUMNS: Column[] = [
  { name: "Trigger", width: "rest" },
  { name: "Status", width: "wide" },
  { name: "Tags", width: "wide", isOptional: true },
  { name: "Attempts", width: "narrow", isOptional: true },
  { name: "Scheduled", width: "medium" },
];

function statusDetail(trigger: Trigger): ReactNode {
  const { status, outcome, blockedBy, blockedReason, nextAttemptAt, lastError, cron } = trigger;
  if (blockedReason === "hours" && nextAttemptAt !== null)
    return (
      <>
        its hours open <RelativeTime at={nextAttemptAt} />
      </>
    );
  if (blockedReason !== null) return `waits for ${WAIT_REASONS[blockedReason]} ${scopeInWords(blockedBy)}`;
  if (status === "active" || status === "paused") return <code>{cron ?? trigger.schedule}</code>;
  if (status === "retrying" && nextAttemptAt !== null) {
    return (
      <>
        next <RelativeTime at={nextAttemptAt} /> · {lastError}
      </>
    );
  }
  return outcome === "succeeded" ? null : lastError;
}

export function TriggersTable({ label, triggers }: { label: string; triggers: Trigger[] }): ReactElement {
  return (
    <Table label={label} columns={COLUMNS}>
      {triggers.map((trigger) => (
        <tr key={trigger.id}>
          <td className="lead">
            <TriggerLink trigger={trigger} />
          </td>
          <td className="elastic">
            <StatusBadge trigger={trigger} />
            <span className="subline" title={trigger.lastError ?? undefined}>
              {statusDetail(trigger)}
            </span>
          </td>
          <td className="optional">
            <TagLinks tags={trigger.tags} />
          </td>
          <td className="optional">{trigger.kind !== "recurring" && formatCount(trigger.attempts)}</td>
          <td>
            {(trigger.kind !== "recurring" || trigger.status === "active") && (
              <TimeAndAge at={trigger.scheduledAt} />
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}
