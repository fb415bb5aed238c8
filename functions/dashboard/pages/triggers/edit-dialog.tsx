import { useMutation } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { May } from "../access/roles.tsx";
import { api } from "../api/client.ts";
import { carriesBody, METHOD_LABELS } from "../schedule/request-draft.ts";
import { SkippedTimeNote, TimePreview } from "../schedule/time-preview.tsx";
import { CronField, SKIP_OVERLAP_LABEL, ZoneField } from "../schedule/when-fields.tsx";
import { useDisplayZone } from "../shell/preferences.ts";
import { scheduleOf, zoneNamedBy } from "../text/schedules.ts";
import { bindTo } from "../ui/bind.ts";
import { Confirm } from "../ui/dialog.tsx";
import { Checkbox, SelectField, TextArea, TextField } from "../ui/fields.tsx";
import { Notice, Problem } from "../ui/states.tsx";
import { type EditDraft, editDraftOf, withStored } from "./edit-draft.ts";
import { fieldsThatApply, type TextName } from "./field-texts.ts";
import { saveEdit } from "./save-edit.tsx";
import { TableFields } from "./table-fields.tsx";
import type { TriggerDialogProps } from "./trigger-dialogs.tsx";

const MOVABLE: Trigger["status"][] = ["registered", "queued", "retrying", "skipped"];

interface FieldsProps {
  trigger: Trigger;
  draft: EditDraft;
  onChange(draft: EditDraft): void;
}

function TimeFields({ trigger, draft, onChange }: FieldsProps): ReactElement {
  const bind = bindTo(draft, onChange);
  const zone = useDisplayZone();
  if (MOVABLE.includes(trigger.status))
    return (
      <>
        {" "}
        <TextField type="datetime-local" hint={`In ${zone}.`} required {...bind("time", "Date and time")} />
        <SkippedTimeNote typed={draft.time} zone={zone} />
      </>
    );
  if (trigger.kind !== "recurring")
    return <Notice tone="neutral">An edit sends nothing. It applies to the next retry or replay.</Notice>;
  return (
    <>
      <div className="field-row">
        <CronField {...bind("cron", "Cron")} />
        <ZoneField {...bind("timezone")} />
      </div>
      <TimePreview
        scheduledAt={scheduleOf(draft.cron)}
        timezone={zoneNamedBy(scheduleOf(draft.cron)) ?? (draft.timezone.trim() || undefined)}
        texts={draft}
        triggerId={trigger.id}
        whenPast="It has no more runs."
      />
      <Checkbox {...bind("skipsOverlap", SKIP_OVERLAP_LABEL)} />
    </>
  );
}

function MessageFields({ trigger, draft, onChange }: FieldsProps): ReactElement {
  const bind = bindTo(draft, onChange);
  const { removedHeaders } = draft;
  const setKept = (name: string, isKept: boolean): void =>
    onChange({
      ...draft,
      removedHeaders: isKept ? removedHeaders.filter((other) => other !== name) : [...removedHeaders, name],
    });
  return (
    <>
      <TextArea
        rows={2}
        placeholder="Name: value"
        hint="Those to add or replace, one on each line."
        {...bind("headers")}
      />
      {trigger.headerNames.length > 0 && (
        <div className="actions">
          {trigger.headerNames.map((name) => (
            <Checkbox
              key={name}
              label={`Keep ${name}`}
              value={!removedHeaders.includes(name)}
              onChange={(isKept) => setKept(name, isKept)}
            />
          ))}
        </div>
      )}
      {carriesBody(draft.method) ? (
        <>
          <Checkbox {...bind("replacesBody", "Replace the body")} />
          {draft.replacesBody && <TextArea rows={6} {...bind("body")} />}
        </>
      ) : (
        trigger.bodySize > 0 && (
          <Notice tone="warning">A {draft.method} has no body, so the stored one is removed.</Notice>
        )
      )}
    </>
  );
}

export function EditDialog({ trigger, onClose }: TriggerDialogProps): ReactElement {
  const zone = useDisplayZone();
  const [before, setBefore] = useState(editDraftOf(trigger, zone));
  const [draft, setDraft] = useState(before);
  const bind = bindTo(draft, setDraft);

  const reveal = useMutation({
    mutationFn: () => api().triggers.request(trigger.id),
    onSuccess({ url, body, callbackUrl }) {
      const stored = { url, body: body ?? "", callbackUrl: callbackUrl ?? "" };
      setBefore({ ...before, ...stored });
      setDraft((typed) => withStored(before, typed, stored));
    },
  });

  const mayReveal = reveal.isIdle || reveal.isError;
  const save = (): Promise<void> => saveEdit({ opened: trigger, before, draft, zone });
  const fields = fieldsThatApply(draft, trigger.kind === "recurring").filter(
    ([name, { isSecret }]) =>
      (isSecret || name in trigger) && !(name === "customKey" && trigger.kind === "instance"),
  );
  const isHidden = (name: TextName): boolean => !(name in trigger) && !reveal.isSuccess;

  return (
    <Confirm title="Edit trigger" wide confirmLabel="Save changes" onConfirm={save} onClose={onClose}>
      <div className="method-and-url">
        <SelectField options={METHOD_LABELS} {...bind("method", "Method")} />
        <TextField
          inputMode="url"
          hint={draft.url.includes("***") && "To change it, replace each masked part too."}
          required
          {...bind("url")}
        />
      </div>
      <TimeFields trigger={trigger} draft={draft} onChange={setDraft} />
      <MessageFields trigger={trigger} draft={draft} onChange={setDraft} />
      <TableFields
        fields={fields}
        bind={(name) => ({ ...bind(name), placeholder: isHidden(name) ? "Unchanged" : undefined })}
      />
      <div className="actions">
        <May right="admin">
          <button
            type="button"
            className="small"
            aria-disabled={!mayReveal}
            onClick={() => mayReveal && reveal.mutate()}
          >
            Fill in stored values
          </button>
        </May>
        <small>What you don't change is kept.</small>
      </div>
      <Problem error={reveal.error} />
    </Confirm>
  );
}
