import type { ReactElement, ReactNode } from "react";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { May } from "../access/roles.tsx";
import { api } from "../api/client.ts";
import { ActionButton } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { BackfillDialog } from "./backfill-dialog.tsx";
import { EditDialog } from "./edit-dialog.tsx";
import {
  ConfirmCancel,
  ConfirmCronPause,
  ConfirmDismiss,
  ConfirmErase,
  ConfirmReplay,
  ConfirmRun,
  REPLAYABLE,
  replay,
  type TriggerDialogProps,
} from "./trigger-dialogs.tsx";

type Status = Trigger["status"];

const RUNNABLE: Status[] = ["registered", "active", "paused"];
const ENDED: Status[] = ["completed", "expired", "cancelled"];

export function TriggerActions({ trigger }: { trigger: Trigger }): ReactElement {
  const { id, status } = trigger;
  const isRecurring = trigger.kind === "recurring";
  const hasSucceeded = trigger.outcome === "succeeded";
  const resume = (): Promise<string> =>
    api()
      .triggers.resume(id)
      .then(() => "Resumed. It goes on with its next run.");

  const opens = (label: ReactNode, Dialog: (props: TriggerDialogProps) => ReactElement): ReactElement => (
    <DialogButton dialog={(close) => <Dialog trigger={trigger} onClose={close} />}>{label}</DialogButton>
  );
  const replayLabel = (
    <>
      <Icon name="replay" /> {status === "retrying" ? "Retry now" : "Replay now"}
    </>
  );

  return (
    <May right="write">
      <May right="admin">{opens("Erase", ConfirmErase)}</May>
      {!ENDED.includes(status) && opens("Cancel", ConfirmCancel)}
      {!(isRecurring ? ENDED : ["cancelled"]).includes(status) && opens("Edit", EditDialog)}
      {isRecurring && status !== "cancelled" && opens("Backfill", BackfillDialog)}
      {status === "active" && opens("Pause", ConfirmCronPause)}
      {status === "paused" && <ActionButton action={resume}>Resume</ActionButton>}
      {RUNNABLE.includes(status) && opens("Run now", ConfirmRun)}
      {trigger.outcome === "failed" && trigger.dismissedAt === null && opens("Dismiss", ConfirmDismiss)}
      {hasSucceeded && opens(replayLabel, ConfirmReplay)}
      {!hasSucceeded && !isRecurring && REPLAYABLE.includes(status) && (
        <ActionButton className="primary" action={() => replay(trigger)}>
          {replayLabel}
        </ActionButton>
      )}
    </May>
  );
}
