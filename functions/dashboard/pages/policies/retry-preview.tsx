import type { ReactElement } from "react";
import { RETRY_DELAYS } from "../../../../shared/rules/policy-fields.ts";
import { type RetrySettings, retryDelaySeconds } from "../../../../shared/rules/retries.ts";
import { counted, formatSeconds } from "../text/quantities.ts";
import { numberIn, type PolicyDraft } from "./policy-draft.ts";

const SHOWN_RETRIES = 10;
/** The draw at which jitter leaves a delay as it is. */
const MIDDLE = 0.5;

function delayInWords(retry: RetrySettings, failedAttempt: number): string {
  const [shortest, longest] = [0, 1].map((draw) =>
    formatSeconds(retryDelaySeconds(retry, failedAttempt, draw)),
  );
  return shortest === longest ? `${shortest}` : `${shortest} – ${longest}`;
}

/** Undefined while the fields are incomplete. */
function retriesOf(draft: PolicyDraft): RetrySettings | undefined {
  const { retryStrategy: strategy, retryJitter: jitter, retryOn: on } = draft;
  const maxAttempts = numberIn(draft.retryMaxAttempts) ?? undefined;
  if (strategy === "list") {
    try {
      const delaysSeconds = RETRY_DELAYS.fromText(draft.retryDelaysSeconds, "retryDelaysSeconds");
      return {
        strategy,
        delaysSeconds,
        initialDelaySeconds: 0,
        maxAttempts: maxAttempts ?? delaysSeconds.length + 1,
        jitter,
        on,
      };
    } catch {
      return undefined;
    }
  }
  const initialDelaySeconds = numberIn(draft.retryInitialDelaySeconds);
  if (strategy === "none" || initialDelaySeconds === null || initialDelaySeconds < 0) return undefined;
  const maxDelaySeconds = numberIn(draft.retryMaxDelaySeconds) ?? undefined;
  return { strategy, initialDelaySeconds, maxDelaySeconds, maxAttempts, jitter, on };
}

export function RetryPreview({ draft }: { draft: PolicyDraft }): ReactElement | null {
  const retry = retriesOf(draft);
  return retry ? <Waits retry={retry} /> : null;
}

function Waits({ retry }: { retry: RetrySettings }): ReactElement {
  const retryCount = Math.max(0, Math.floor(retry.maxAttempts ?? Infinity) - 1);
  const failedAttempts = Array.from({ length: Math.min(retryCount, SHOWN_RETRIES) }, (_, index) => index + 1);

  function ending(): string {
    if (retryCount === Infinity) return "And so on, until an attempt succeeds.";
    if (retryCount === 0) return "With one attempt there is no retry.";
    if (retryCount > SHOWN_RETRIES) return `And ${counted(retryCount - SHOWN_RETRIES, "more attempt")}.`;
    const totalSeconds = failedAttempts.reduce(
      (sum, attempt) => sum + retryDelaySeconds(retry, attempt, MIDDLE),
      0,
    );
    return `A dead letter after ${retry.jitter ? "about " : ""}${formatSeconds(totalSeconds)} of waiting in all.`;
  }

  return (
    <div className="retry-preview">
      <strong>Wait before each attempt</strong>
      <ol aria-label="Retry delays">
        {failedAttempts.map((attempt) => (
          <li key={attempt}>
            <span className="subline">Attempt {attempt + 1}</span> {delayInWords(retry, attempt)}
          </li>
        ))}
      </ol>
      <small>
        {ending()}
        {!Number.isInteger(retry.initialDelaySeconds) && " Each wait is rounded to whole seconds."}
      </small>
    </div>
  );
}
