import type { ReactElement } from "react";
import { useLocation } from "wouter";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { triggerPath } from "../api/addresses.ts";
import { api } from "../api/client.ts";
import { once, tookEffect } from "../api/writes.ts";
import { usePauseLength } from "../pauses/pause-length.tsx";
import { Objection } from "../ui/action.ts";
import { Confirm } from "../ui/dialog.tsx";
import { Time } from "../ui/time.tsx";
import { toast } from "../ui/toast.tsx";
import { TriggerSubject } from "./trigger-labels.tsx";

const CANCEL_EFFECTS: Partial<Record<Trigger["status"], string>> = {
  running: "The attempt in flight finishes, and no retry follows.",
  retrying: "No further attempt is made.",
  active: "It makes no more runs, and its unfinished runs are cancelled too.",
  paused: "It can't be resumed, and its unfinished runs are cancelled too.",
};

export const REPLAYABLE: Trigger["status"][] = ["completed", "expired", "skipped", "retrying"];

export interface TriggerDialogProps {
  trigger: Trigger;
  onClose(): void;
}

/** Resolves to what to tell the user. */
export async function replay(trigger: Trigger): Promise<string> {
  // Two people who are paged for one failure must not both send it, nor one whose reply was lost.
  const { attempts, outcome } = await api().triggers.get(trigger.id);
  if (attempts > trigger.attempts) {
    const news = outcome === "succeeded" ? "succeeded" : "had another attempt";
    throw new Error(`It has ${news} in the meantime, so it was not sent again.`);
  }
  await api().triggers.replay(trigger.id);
  return trigger.status === "retrying" ? "Retrying now." : "Replaying now.";
}

export function ConfirmReplay({ trigger, onClose }: TriggerDialogProps): ReactElement {
  return (
    <Confirm
      title="Send this request again?"
      confirmLabel="Replay"
      onConfirm={() => replay(trigger).then(toast)}
      onClose={onClose}
    >
      <TriggerSubject trigger={trigger} />
      {trigger.outcome === "succeeded" && (
        <p>It has already succeeded, so the target gets it a second time.</p>
      )}
    </Confirm>
  );
}

export function ConfirmDismiss({ trigger, onClose }: TriggerDialogProps): ReactElement {
  const dismiss = (): Promise<void> =>
    api()
      .triggers.dismiss(trigger.id)
      .then(() => toast("Dismissed."));
  return (
    <Confirm
      title="Dismiss this dead letter?"
      confirmLabel="Dismiss it"
      onConfirm={dismiss}
      onClose={onClose}
    >
      <TriggerSubject trigger={trigger} />
      <p>
        It keeps its attempts, and is left out of replays by filter. You can still replay it from its page.
      </p>
    </Confirm>
  );
}

export function ConfirmRun({ trigger, onClose }: TriggerDialogProps): ReactElement {
  const run = (): Promise<void> =>
    once(["run", trigger.id], (idempotencyKey) => api().triggers.run(trigger.id, { idempotencyKey })).then(
      () => toast("It is due now."),
    );
  return (
    <Confirm title="Run it now?" confirmLabel="Run" onConfirm={run} onClose={onClose}>
      <TriggerSubject trigger={trigger} />
      <p>
        {trigger.kind === "recurring"
          ? "This adds one run, and leaves the schedule as it is."
          : "It is sent now instead of at its time."}{" "}
        Limits and pauses of its tags apply.
      </p>
    </Confirm>
  );
}

export function ConfirmCronPause({ trigger, onClose }: TriggerDialogProps): ReactElement {
  const { until, fields } = usePauseLength();
  async function pause(): Promise<void> {
    await api().triggers.pause(trigger.id, { until });
    toast("Paused.");
  }
  async function pauseUnlessPaused(): Promise<void> {
    const { status, pausedUntil } = await api().triggers.get(trigger.id);
    if (status !== "paused" || (!until && !pausedUntil)) return pause();
    throw new Objection({
      title: "It is paused already",
      details: (
        <p>
          That pause lasts until {pausedUntil ? <Time at={pausedUntil} /> : "someone resumes it"}. Yours would
          replace its end.
        </p>
      ),
      confirmLabel: "Replace this pause",
      proceed: pause,
    });
  }
  return (
    <Confirm
      title="Pause this cron?"
      confirmLabel="Pause cron"
      onConfirm={pauseUnlessPaused}
      onClose={onClose}
    >
      <TriggerSubject trigger={trigger} />
      {fields}
      <p>It makes no runs meanwhile, and none is made up for. Runs that are already due go on.</p>
    </Confirm>
  );
}

export function ConfirmCancel({ trigger, onClose }: TriggerDialogProps): ReactElement {
  const cancel = (): Promise<void> =>
    api()
      .triggers.cancel(trigger.id)
      .then(() => toast("Trigger cancelled."));
  return (
    <Confirm
      title="Cancel this trigger?"
      confirmLabel="Cancel trigger"
      danger
      onConfirm={cancel}
      onClose={onClose}
    >
      <TriggerSubject trigger={trigger} />
      <p>{CANCEL_EFFECTS[trigger.status] ?? "Its request is never sent."} This can't be undone.</p>
    </Confirm>
  );
}

export function ConfirmErase({ trigger, onClose }: TriggerDialogProps): ReactElement {
  const [, navigate] = useLocation();
  async function erase(): Promise<void> {
    await tookEffect(api().triggers.erase(trigger.id));
    toast("Erased. What is stored of it goes within a minute.");
    if (location.pathname.endsWith(triggerPath(trigger.id))) navigate("/triggers", { replace: true });
  }
  return (
    <Confirm
      title="Erase this trigger?"
      confirmLabel="Erase trigger"
      danger
      onConfirm={erase}
      onClose={onClose}
    >
      <TriggerSubject trigger={trigger} />
      <p>
        It is cancelled, and removed with its request, attempts{trigger.kind === "recurring" && ", instances"}{" "}
        and custom key. This can't be undone.
      </p>
    </Confirm>
  );
}
