import { type ReactElement, useState } from "react";
import type { TriggerUpdate } from "../../../../shared/client/types.ts";
import { refuseField } from "../../../../shared/rules/refusal.ts";
import { parseTags } from "../../../../shared/rules/tags.ts";
import { refuseOwnApiKey } from "../api/writes.ts";
import type { TypedFilters } from "../filters/trigger-filters.tsx";
import { headersIn } from "../text/header-lines.ts";
import { FIELD_LABELS, problemIn } from "../text/problems.ts";
import { SelectField, TextArea, TextField } from "../ui/fields.tsx";
import { useSettled } from "../ui/settled.ts";
import { Notice } from "../ui/states.tsx";
import { BulkDialog, ignoreEnter } from "./bulk-dialog.tsx";

interface Choice {
  hint: string;
  updateOf(text: string): TriggerUpdate;
}

const CHOICE_LABELS = {
  shift: "Their time",
  origin: "Their URLs' origin",
  url: "Their whole URL",
  headers: "Some headers",
  tags: "Their tags",
};

const CHOICES: Record<keyof typeof CHOICE_LABELS, Choice> = {
  shift: {
    hint: "Such as 1h or -2d. Those that are already due move from now.",
    updateOf: (shift) => ({ shift }),
  },
  origin: {
    hint: "Such as https://new.example.com. Paths and queries stay. Needs an admin key.",
    updateOf: (origin) => ({ set: { origin } }),
  },
  url: { hint: "Another origin needs an admin key.", updateOf: (url) => ({ set: { url } }) },
  headers: {
    hint: "Name: value, one on each line. With no value, the header is removed.",
    updateOf(text) {
      const headers = headersIn(text);
      refuseOwnApiKey(headers);
      const changes = Object.entries(headers).map(([name, value]) => [name, value || null]);
      return { set: { headers: Object.fromEntries(changes) } };
    },
  },
  tags: {
    hint: "Separated by commas. They replace all that each trigger has.",
    updateOf(text) {
      const tags = parseTags(text.split(","), "tags");
      if (tags.length === 0) refuseField("tags", "must name at least one tag");
      return { set: { tags } };
    },
  },
};

function read({ updateOf }: Choice, text: string): { update?: TriggerUpdate; error?: string } {
  try {
    return text.trim() === "" ? {} : { update: updateOf(text) };
  } catch (error) {
    return { error: problemIn(error as Error).text };
  }
}

export function UpdateDialog({ filters, onClose }: { filters: TypedFilters; onClose(): void }): ReactElement {
  const [name, setName] = useState<keyof typeof CHOICES>("shift");
  const [typed, setTyped] = useState("");
  const isSettled = useSettled(typed) === typed;
  const { update, error } = isSettled ? read(CHOICES[name], typed) : {};
  const earlierBy = /^\s*-(.*)/.exec(update?.shift ?? "")?.[1]?.trim();
  const field = {
    label: FIELD_LABELS[name],
    hint: CHOICES[name].hint,
    error,
    value: typed,
    onChange: setTyped,
  };

  function choose(choice: typeof name): void {
    setName(choice);
    setTyped("");
  }

  return (
    <BulkDialog
      title="Change matching triggers"
      action="update"
      {...{ filters, update, onClose }}
      isUnready={!update}
    >
      <SelectField label="What to change" options={CHOICE_LABELS} value={name} onChange={choose} />
      {name === "headers" ? (
        <TextArea {...field} rows={3} />
      ) : (
        <TextField {...field} onKeyDown={ignoreEnter} />
      )}
      {earlierBy && (
        <Notice tone="warning">
          <strong>Each one that is due within {earlierBy} is sent at once,</strong> within its tags' limits.
          That can't be undone.
        </Notice>
      )}
    </BulkDialog>
  );
}
