import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { triggerPath, withQuery } from "../api/addresses.ts";
import { Badge, type Tone } from "../ui/badge.tsx";
import { Icon } from "../ui/icon.tsx";

export const STATUS_LABELS: Record<Trigger["status"], string> = {
  registered: "Registered",
  queued: "Queued",
  running: "Running",
  retrying: "Retrying",
  completed: "Completed",
  skipped: "Skipped",
  expired: "Expired",
  cancelled: "Cancelled",
  active: "Active",
  paused: "Paused",
};

const STATUS_TONES: Partial<Record<Trigger["status"], Tone>> = {
  registered: "info",
  active: "info",
  running: "info",
  paused: "warning",
  queued: "warning",
  retrying: "warning",
};

export function nameOf(trigger: Trigger): string {
  return trigger.title ?? trigger.customKey ?? trigger.url.replace(/^https?:\/\//i, "");
}

/** "Completed" would hide the one thing people look for, so a completed trigger shows its outcome. */
export function StatusBadge({ trigger: { status, outcome } }: { trigger: Trigger }): ReactElement {
  if (status === "completed" && outcome === "succeeded") return <Badge tone="good">Succeeded</Badge>;
  if (status === "completed" && outcome === "failed") return <Badge tone="bad">Failed</Badge>;
  return <Badge tone={STATUS_TONES[status] ?? "neutral"}>{STATUS_LABELS[status]}</Badge>;
}

/** The URL is never a link: following it would send the request. */
export function TriggerLink({ trigger }: { trigger: Trigger }): ReactElement {
  return (
    <Link href={triggerPath(trigger.id)} className="row-link">
      <span className="clipped name">
        {trigger.kind === "recurring" && <Icon name="repeat" />}
        {nameOf(trigger)}
      </span>
      <span className="subline mono">
        {trigger.method} {trigger.url}
      </span>
    </Link>
  );
}

export function TagLink({ tag }: { tag: string }): ReactElement {
  return (
    <Link href={withQuery("/triggers", { tag })} className="tag" title={tag}>
      {tag}
    </Link>
  );
}

export function TagLinks({ tags }: { tags: string[] }): ReactElement {
  return (
    <span className="tags">
      {tags.map((tag) => (
        <TagLink key={tag} tag={tag} />
      ))}
    </span>
  );
}

/** Says in a dialog which trigger it is about. */
export function TriggerSubject({ trigger }: { trigger: Trigger }): ReactElement {
  return (
    <div className="inset">
      <strong className="clipped headline">{nameOf(trigger)}</strong>
      <span className="clipped mono">
        {trigger.method} {trigger.url}
      </span>
    </div>
  );
}

/** Each is followed by the tag. */
export const WAIT_REASONS: Record<NonNullable<Trigger["blockedReason"]>, string> = {
  hours: "the hours",
  throughput: "the throughput limit on",
  concurrency: "a free slot on",
  pause: "the pause on",
  hold: "the hold on",
  order: "earlier triggers of",
};
