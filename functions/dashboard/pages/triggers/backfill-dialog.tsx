import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import { api } from "../api/client.ts";
import { once } from "../api/writes.ts";
import { ignoreEnter } from "../bulk/bulk-dialog.tsx";
import { counted } from "../text/quantities.ts";
import { Confirm } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { useSettled } from "../ui/settled.ts";
import { Problem } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import type { TriggerDialogProps } from "./trigger-dialogs.tsx";
import { TriggerSubject } from "./trigger-labels.tsx";

/** The times are sent as typed, and the API reads them in the trigger's zone. */
export function BackfillDialog({ trigger, onClose }: TriggerDialogProps): ReactElement {
  const { id, timezone } = trigger;
  const [since, setSince] = useState("");
  const [until, setUntil] = useState("");
  const period = { since, until: `${until}:59` };
  const isSettled = useSettled(since + until) === since + until;
  const { data: count, error } = useQuery({
    queryKey: ["backfill", id, period],
    queryFn: async ({ signal }) =>
      (await api().triggers.backfill(id, { ...period, dryRun: true }, { signal })).count,
    enabled: since !== "" && until !== "" && isSettled,
    gcTime: 0,
  });

  async function backfill(): Promise<void> {
    const made = await once(["backfill", id, period], (idempotencyKey) =>
      api().triggers.backfill(id, period, { idempotencyKey }),
    );
    toast(`${counted(made.count, "run")} made, due now.`);
  }

  const time = {
    type: "datetime-local",
    hint: `In ${timezone ?? "UTC"}.`,
    required: true,
    onKeyDown: ignoreEnter,
  };
  return (
    <Confirm
      title="Make the runs of a past period"
      wide
      confirmLabel={count ? `Make ${counted(count, "run")}` : "Make runs"}
      isUnready={!count}
      onConfirm={backfill}
      onClose={onClose}
    >
      <TriggerSubject trigger={trigger} />
      <div className="field-row">
        <TextField label="From" {...time} value={since} onChange={setSince} />
        <TextField label="To" {...time} value={until} onChange={setUntil} />
      </div>
      <p role="status">
        {count === 0
          ? "The schedule has no run in this period."
          : "Each run is sent now, oldest first and within its limits, even if it was sent at its time."}
      </p>
      <Problem error={error} />
    </Confirm>
  );
}
