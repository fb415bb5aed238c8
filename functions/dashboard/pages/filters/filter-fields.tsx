import { type ReactElement, useState } from "react";
import { useDisplayZone } from "../shell/preferences.ts";
import { FIELD_LABELS } from "../text/problems.ts";
import { fromInputValue, toInputValue } from "../text/times.ts";
import { SelectField, TextField } from "../ui/fields.tsx";
import { type Bounds, isInstant, type Periods, periodOf } from "./periods.ts";

export const OUTCOME_LABELS = { "": "Any outcome", succeeded: "Succeeded", failed: "Failed" };

const BETWEEN = "Between…";

interface TypedFilterProps {
  label: string;
  type?: "datetime-local";
  value: string | undefined;
  onCommit(value: string): void;
}

/** Applied on Enter or on leaving the field: half a tag matches nothing. */
export function TypedFilter({ value = "", onCommit, ...field }: TypedFilterProps): ReactElement {
  const [draft, setDraft] = useState<string>();
  const [error, setError] = useState<string>();

  function commit({ validity }: HTMLInputElement): void {
    // A date with no time has the value of an empty field, which would lift the bound.
    setError(validity.badInput ? "Give both a date and a time, or clear the field." : undefined);
    if (validity.badInput) return;
    if (draft !== undefined && draft.trim() !== value) onCommit(draft.trim());
    setDraft(undefined);
  }

  return (
    <TextField
      {...field}
      enterKeyHint="search"
      error={error}
      value={draft ?? value}
      onChange={setDraft}
      onBlur={(event) => commit(event.currentTarget)}
      onKeyDown={(event) => event.key === "Enter" && commit(event.currentTarget)}
    />
  );
}

interface BoundProps {
  label: string;
  value: string | undefined;
  /** An end takes in the whole of the minute that it shows. */
  isEnd: boolean;
  onCommit(value: string | undefined): void;
}

function BoundFilter({ label, value, isEnd, onCommit }: BoundProps): ReactElement {
  const zone = useDisplayZone();
  if (value !== undefined && !isInstant(value)) return <TypedFilter {...{ label, value, onCommit }} />;
  return (
    <TypedFilter
      label={label}
      type="datetime-local"
      value={value && toInputValue(value, zone)}
      // What the browser can't read is passed on, for the API to refuse.
      onCommit={(text) => onCommit(fromInputValue(isEnd ? `${text}:59.999` : text, zone) ?? text)}
    />
  );
}

interface PeriodFilterProps {
  label: string;
  periods: Periods;
  bounds: Bounds;
  onChange(bounds: Bounds): void;
}

export function PeriodFilter({ label, periods, bounds, onChange }: PeriodFilterProps): ReactElement {
  const period = periodOf(periods, bounds);

  function choose(choice: string): void {
    const dayAgo = new Date(Math.floor(Date.now() / 60_000) * 60_000 - 86_400_000);
    const { since, until } = periods[choice] ?? { since: dayAgo.toISOString() };
    onChange({ since, until });
  }

  return (
    <>
      <SelectField<string>
        label={label}
        options={Object.fromEntries([...Object.keys(periods), BETWEEN].map((name) => [name, name]))}
        value={period ?? BETWEEN}
        onChange={choose}
      />
      {period === undefined &&
        (["since", "until"] as const).map((bound) => (
          <BoundFilter
            key={bound}
            label={FIELD_LABELS[bound]}
            value={bounds[bound]}
            isEnd={bound === "until"}
            onCommit={(value) => onChange({ [bound]: value })}
          />
        ))}
    </>
  );
}
