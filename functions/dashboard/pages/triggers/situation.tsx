import type { ReactElement } from "react";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { scopeInWords } from "../pauses/pause-scope.ts";
import { counted, formatSeconds } from "../text/quantities.ts";
import { TextBlock } from "../ui/message-parts.tsx";
import { Notice } from "../ui/states.tsx";
import { When } from "../ui/time.tsx";
import { TagLink, WAIT_REASONS } from "./trigger-labels.tsx";

function RunningJob({ trigger: { ackTimeoutSeconds, progress } }: { trigger: Trigger }): ReactElement {
  return (
    <Notice tone="info">
      <strong>Sent.</strong> Waiting for the target to say that the work is done. The attempt fails after{" "}
      {formatSeconds(ackTimeoutSeconds ?? 0)} with no word from it.
      {progress !== null && (
        <TextBlock
          name="Progress"
          text={typeof progress === "string" ? progress : JSON.stringify(progress, null, 2)}
        />
      )}
    </Notice>
  );
}

/** In a sentence: where a one-shot trigger or an instance stands, and what it waits for. */
export function Situation({ trigger }: { trigger: Trigger }): ReactElement {
  const { status, outcome, blockedBy, blockedReason, missedRuns, scheduledAt, nextAttemptAt } = trigger;
  const attempts = counted(trigger.attempts, "attempt");
  const dueAt = <When at={nextAttemptAt ?? scheduledAt} />;
  const lastError = trigger.lastError !== null && (
    <span className="last-error mono">{trigger.lastError}</span>
  );

  if (blockedReason === "hours") {
    return (
      <Notice tone="info">
        <strong>Outside its hours.</strong> They open {dueAt}.{lastError}
      </Notice>
    );
  }
  if (blockedReason !== null) {
    return (
      <Notice tone="warning">
        <strong>Waiting for {WAIT_REASONS[blockedReason]}</strong>{" "}
        {blockedBy === null ? scopeInWords(null) : <TagLink tag={blockedBy} />}. It was due {dueAt}.
        {lastError}
      </Notice>
    );
  }
  switch (status) {
    case "running":
      if (trigger.ackTimeoutSeconds !== null) return <RunningJob trigger={trigger} />;
      return (
        <Notice tone="info">
          <strong>Sent.</strong> Waiting for the target to answer.
        </Notice>
      );
    case "retrying":
      return (
        <Notice tone="warning">
          <strong>Retrying after {attempts}.</strong> The next is due {dueAt}.{lastError}
        </Notice>
      );
    case "completed":
      return outcome === "succeeded" ? (
        <Notice tone="good">
          <strong>Succeeded</strong> after {attempts}.
        </Notice>
      ) : (
        <Notice tone="bad">
          <strong>Failed after {attempts}.</strong> Nothing more is sent unless you replay it.
          {trigger.dismissedAt && (
            <>
              {" "}
              It was dismissed <When at={trigger.dismissedAt} />.
            </>
          )}
          {lastError}
        </Notice>
      );
    case "skipped":
      return (
        <Notice tone="neutral">
          <strong>
            {missedRuns === null ? "Not sent." : `Stands for ${counted(missedRuns, "missed run")}.`}
          </strong>{" "}
          {trigger.lastError ?? "Its time had already passed when it was scheduled"}.
        </Notice>
      );
    case "expired":
      return (
        <Notice tone="warning">
          <strong>Expired</strong> before it could be delivered. A replay ignores the expiry.{lastError}
        </Notice>
      );
    case "cancelled":
      return (
        <Notice tone="neutral">
          <strong>Cancelled.</strong> Nothing more is sent.{lastError}
        </Notice>
      );
    default:
      return (
        <Notice tone="info">
          <strong>Waiting for its time.</strong> It is due {dueAt}.
        </Notice>
      );
  }
}
