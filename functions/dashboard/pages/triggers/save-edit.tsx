import type { TriggerChange } from "../../../../shared/client/types.ts";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { api } from "../api/client.ts";
import { refuseOwnApiKey } from "../api/writes.ts";
import { FIELD_LABELS } from "../text/problems.ts";
import { Objection } from "../ui/action.ts";
import { Clash, type ClashRow } from "../ui/clash.tsx";
import { toast } from "../ui/toast.tsx";
import { changeOf, type EditDraft, editDraftOf } from "./edit-draft.ts";

const LABELS: Record<string, string> = {
  ...FIELD_LABELS,
  method: "Method",
  time: "Date and time",
  cron: "Cron",
};

export interface Edit {
  opened: Trigger;
  before: EditDraft;
  draft: EditDraft;
  zone: string;
}

/** The fields that someone else has changed too. Hidden values can't be compared. */
function clashesWith(current: Trigger, { opened, before, draft, zone }: Edit): ClashRow[] {
  const [base, theirs] = [editDraftOf(opened, zone), editDraftOf(current, zone)];
  const shown = (value: unknown): string => String(value) || "Not set";
  return (Object.keys(draft) as (keyof EditDraft)[])
    .filter((name) => typeof draft[name] === "string" && draft[name] !== before[name])
    .filter((name) => theirs[name] !== base[name] && theirs[name] !== draft[name])
    .map((name) => ({ name: LABELS[name] ?? name, theirs: shown(theirs[name]), yours: shown(draft[name]) }));
}

async function update(id: string, change: TriggerChange): Promise<void> {
  await api().triggers.update(id, change);
  toast("Saved.");
}

export async function saveEdit(edit: Edit): Promise<void> {
  const { id } = edit.opened;
  const change = changeOf(edit.before, edit.draft, edit.zone);
  if (Object.keys(change).length === 0) return toast("Nothing was changed.");
  refuseOwnApiKey(change.headers);
  const rows = clashesWith(await api().triggers.get(id), edit);
  if (rows.length === 0) return update(id, change);
  throw new Objection({
    title: "Someone else has changed this trigger",
    details: <Clash rows={rows} />,
    confirmLabel: "Overwrite their change",
    proceed: () => update(id, change),
  });
}
