import { type ReactElement, useState } from "react";
import type { NewPause } from "../../../../shared/client/types.ts";
import type { Pause } from "../../../../shared/contract/flow-endpoints.ts";
import { indexPolicies, policyOf } from "../../../../shared/rules/policy-resolution.ts";
import { api } from "../api/client.ts";
import { usePauses, usePolicies } from "../api/queries.ts";
import { tookEffect, unchangedSince } from "../api/writes.ts";
import { hasRateOfZero } from "../policies/policy-words.ts";
import { counted } from "../text/quantities.ts";
import { Objection } from "../ui/action.ts";
import { bindTo } from "../ui/bind.ts";
import { Confirm } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { Fact } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { When } from "../ui/time.tsx";
import { toast } from "../ui/toast.tsx";
import { usePauseLength } from "./pause-length.tsx";
import { type PauseScope, pausesOver, scopeInWords } from "./pause-scope.ts";

export const NO_END = "Someone resumes it";

function PauseFacts({ pause }: { pause: Pause }): ReactElement {
  return (
    <dl className="facts inset">
      <Fact name="Paused">
        <When at={pause.createdAt} />
      </Fact>
      <Fact name="Until">{pause.until ? <When at={pause.until} /> : NO_END}</Fact>
      <Fact name="Note">{pause.note}</Fact>
      <Fact name="Waiting">{counted(pause.waiting, "trigger")}</Fact>
    </dl>
  );
}

export async function readPause(scope: PauseScope): Promise<Pause | undefined> {
  return (await api().pauses.list().page()).items.find(({ tag }) => tag === scope);
}

/** Replaces no pause but `seen`. */
async function pause(wanted: NewPause & { tag: PauseScope }, seen?: Pause): Promise<void> {
  if (!(await tookEffect(api().pauses.put(wanted, unchangedSince(seen))))) {
    const current = await readPause(wanted.tag);
    if (!current) return pause(wanted);
    const isAsWanted = !wanted.until && !current.until && current.note === (wanted.note ?? null);
    if (!isAsWanted)
      throw new Objection({
        title: "It is paused already",
        details: (
          <>
            <PauseFacts pause={current} />
            <p>
              Yours would replace its end and its note
              {wanted.until && !current.until && <strong>, so sending would restart by itself</strong>}.
            </p>
          </>
        ),
        confirmLabel: "Replace this pause",
        proceed: () => pause(wanted, current),
      });
  }
  toast(`Paused ${scopeInWords(wanted.tag)}.`);
}

interface PauseDialogProps {
  /** Absent if the dialog is to ask. */
  scope?: PauseScope;
  onClose(): void;
}

export function PauseDialog({ scope, onClose }: PauseDialogProps): ReactElement {
  const [draft, setDraft] = useState({ tag: "", note: "" });
  const bind = bindTo(draft, setDraft);
  const tag = scope === undefined ? draft.tag.trim() : scope;
  const { until, fields } = usePauseLength();
  return (
    <Confirm
      title={`Pause ${scope === undefined ? "a tag" : scopeInWords(scope)}`}
      confirmLabel="Pause"
      onConfirm={() => pause({ tag, until, note: draft.note.trim() || undefined })}
      onClose={onClose}
    >
      {scope === undefined && <TextField hint="Or a pattern, such as customer:*" required {...bind("tag")} />}
      {fields}
      <TextField placeholder="Why, for whoever finds it" {...bind("note")} />
      <p className="muted">
        Within a second no attempt starts. Requests in flight finish, and the rest wait.
      </p>
    </Confirm>
  );
}

/** What would still stop the scope without this pause. */
function useOtherStops({ id, tag }: Pause): string[] {
  const others = pausesOver(usePauses().data ?? [], tag).filter((pause) => pause.id !== id);
  const policies = usePolicies().data?.items ?? [];
  const policy = tag === null ? undefined : policyOf(indexPolicies(policies), tag);
  return [
    ...others.map((pause) => `the pause on ${scopeInWords(pause.tag)}`),
    ...(hasRateOfZero(policy) ? ["a rate of 0 in its policy"] : []),
  ];
}

export function ResumeDialog({ pause, onClose }: { pause: Pause; onClose(): void }): ReactElement {
  const scope = scopeInWords(pause.tag);
  const stops = useOtherStops(pause).join(" and ");

  async function resume(seen = pause): Promise<void> {
    const hasEnded = await tookEffect(api().pauses.delete(seen.id, unchangedSince(seen)));
    const current = hasEnded ? undefined : await readPause(seen.tag);
    if (current)
      throw new Objection({
        title: "Someone else has changed this pause",
        details: <PauseFacts pause={current} />,
        confirmLabel: "Resume anyway",
        proceed: () => resume(current),
      });
    toast(
      stops ? `Ended this pause, but ${scope} is still stopped by ${stops}.` : `Ended the pause on ${scope}.`,
    );
  }

  return (
    <Confirm title={`Resume ${scope}?`} confirmLabel="Resume" onConfirm={() => resume()} onClose={onClose}>
      <PauseFacts pause={pause} />
      {stops ? (
        <Notice tone="warning">It stays stopped by {stops}.</Notice>
      ) : (
        <p>What waits only for this pause is sent, within its tags' limits.</p>
      )}
    </Confirm>
  );
}
