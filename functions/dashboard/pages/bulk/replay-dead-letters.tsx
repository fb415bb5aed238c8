import { type ReactElement, useState } from "react";
import { May } from "../access/roles.tsx";
import { useTrigger } from "../api/queries.ts";
import { type Bounds, FAILED_SINCE_LABELS } from "../filters/periods.ts";
import { ConfirmReplay } from "../triggers/trigger-dialogs.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { useSettled } from "../ui/settled.ts";
import { BulkDialog, ignoreEnter } from "./bulk-dialog.tsx";

/** The filters of the list beside the button. */
interface Listed extends Bounds {
  tag?: string;
  triggerId?: string;
}

function ReplayDialog({ listed, onClose }: { listed: Listed; onClose(): void }): ReactElement {
  const { since = "", until } = listed;
  const [typedTag, setTypedTag] = useState(listed.tag ?? "");
  const [failedSince, setFailedSince] = useState(since);
  const tag = useSettled(typedTag);
  return (
    <BulkDialog
      title="Replay dead letters"
      action="replay"
      filters={{
        outcome: "failed",
        tag: tag.trim() || undefined,
        failedSince: failedSince || undefined,
        failedUntil: until === "now" ? undefined : until,
      }}
      isUnready={tag !== typedTag}
      onClose={onClose}
    >
      <p className="muted">Only triggers whose last attempt is a dead letter are replayed, each once.</p>
      <div className="field-row">
        <TextField
          label="Tag"
          placeholder="Any tag"
          value={typedTag}
          onChange={setTypedTag}
          onKeyDown={ignoreEnter}
        />
        <SelectField
          label="Failed"
          options={{ [since]: "In the list's period", ...FAILED_SINCE_LABELS }}
          value={failedSince}
          onChange={setFailedSince}
        />
      </div>
    </BulkDialog>
  );
}

function ReplayOne({ triggerId, className }: { triggerId: string; className?: string }): ReactElement | null {
  const trigger = useTrigger(triggerId).data;
  if (trigger?.outcome !== "failed") return null;
  return (
    <DialogButton
      className={className}
      dialog={(close) => <ConfirmReplay trigger={trigger} onClose={close} />}
    >
      <Icon name="replay" /> Replay this trigger…
    </DialogButton>
  );
}

export function ReplayDeadLetters({ className, ...listed }: Listed & { className?: string }): ReactElement {
  return (
    <May right="write">
      {listed.triggerId === undefined ? (
        <DialogButton
          className={className}
          dialog={(close) => <ReplayDialog listed={listed} onClose={close} />}
        >
          <Icon name="replay" /> Replay dead letters…
        </DialogButton>
      ) : (
        <ReplayOne triggerId={listed.triggerId} className={className} />
      )}
    </May>
  );
}
