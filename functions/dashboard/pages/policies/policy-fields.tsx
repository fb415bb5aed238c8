import type { ReactElement } from "react";
import { DEFAULT_TIMEOUT_SECONDS } from "../../../../shared/rules/policy-resolution.ts";
import { MAX_WINDOWS } from "../../../../shared/rules/throughput.ts";
import { TIME_UNIT_LABELS } from "../text/quantities.ts";
import { bindTo } from "../ui/bind.ts";
import { Checkbox, Segments, SelectField, TextField } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";
import type { PolicyDraft, WindowDraft } from "./policy-draft.ts";
import { ON_429_LABELS, RETRY_ON_LABELS, windowInWords } from "./policy-words.ts";
import { RetryPreview } from "./retry-preview.tsx";

const WHOLE = { type: "number", min: 1, step: 1 };
const DECIMAL = { type: "number", min: 0, step: "any" };

interface FieldsProps {
  draft: PolicyDraft;
  onChange(changes: Partial<PolicyDraft>): void;
}

function ThroughputFields({ draft: { windows }, onChange }: FieldsProps): ReactElement {
  const change = (id: number, changes: Partial<WindowDraft>): void =>
    onChange({ windows: windows.map((window) => (window.id === id ? { ...window, ...changes } : window)) });
  const added = { id: (windows.at(-1)?.id ?? 0) + 1, rate: "", length: "1", unit: "s" };
  const allowed = windows
    .filter(({ rate, length }) => rate !== "" && Number(rate) >= 0 && Number(length) > 0)
    .map(({ rate, length, unit }) => windowInWords(`${Number(length)}${unit}`, Number(rate)));
  return (
    <fieldset className="stack">
      <legend>Throughput</legend>
      {windows.map(({ id, rate, length, unit }) => (
        <div key={id} className="window-row">
          <TextField
            label="Requests"
            {...DECIMAL}
            required
            value={rate}
            onChange={(rate) => change(id, { rate })}
          />
          <TextField
            label="In any"
            {...WHOLE}
            required
            value={length}
            onChange={(length) => change(id, { length })}
          />
          <SelectField<string>
            label="Unit"
            options={TIME_UNIT_LABELS}
            value={unit}
            onChange={(unit) => change(id, { unit })}
          />
          <button
            type="button"
            className="plain"
            aria-label={`Remove the ${length}${unit} window`}
            onClick={() => onChange({ windows: windows.filter((window) => window.id !== id) })}
          >
            <Icon name="close" />
          </button>
        </div>
      ))}
      <div className="actions">
        <button
          type="button"
          className="small"
          disabled={windows.length >= MAX_WINDOWS}
          onClick={() => onChange({ windows: [...windows, added] })}
        >
          <Icon name="plus" /> Add a window
        </button>
        <small>
          {allowed.length > 0 ? `Allows ${allowed.join(" and ")}.` : "Every window must have room."}
        </small>
      </div>
    </fieldset>
  );
}

function RetryFields({ draft, onChange }: FieldsProps): ReactElement {
  const bind = bindTo(draft, onChange);
  return (
    <fieldset className="stack">
      <legend>Retries</legend>
      <Segments
        options={{ none: "None", fixed: "Fixed", exponential: "Exponential", list: "List" }}
        {...bind("retryStrategy")}
      />
      {draft.retryStrategy !== "none" && (
        <>
          <div className="field-row">
            {draft.retryStrategy === "list" ? (
              <TextField required placeholder="5s, 5m, 30m" {...bind("retryDelaysSeconds")} />
            ) : (
              <TextField {...DECIMAL} required {...bind("retryInitialDelaySeconds")} />
            )}
            {draft.retryStrategy === "exponential" && (
              <TextField {...DECIMAL} placeholder="No cap" {...bind("retryMaxDelaySeconds")} />
            )}
            <TextField
              {...WHOLE}
              placeholder={draft.retryStrategy === "list" ? "One retry for each" : "No limit"}
              {...bind("retryMaxAttempts")}
            />
          </div>
          <div className="field-row">
            <SelectField options={RETRY_ON_LABELS} {...bind("retryOn")} />
            <Checkbox {...bind("retryJitter", "Jitter: vary each delay by up to half")} />
          </div>
          <RetryPreview draft={draft} />
        </>
      )}
    </fieldset>
  );
}

function FlowFields({ draft, onChange }: FieldsProps): ReactElement {
  const bind = bindTo(draft, onChange);
  return (
    <fieldset className="stack">
      <legend>Flow control</legend>
      <SelectField options={ON_429_LABELS} {...bind("on429")} />
      <div className="field-row">
        <TextField
          {...WHOLE}
          placeholder="Never"
          hint="5xx and network errors count."
          {...bind("breakerFailures")}
        />
        <TextField
          {...WHOLE}
          placeholder="60"
          hint="One request tests the target."
          {...bind("breakerProbeSeconds")}
        />
      </div>
      <div className="field-row">
        <TextField placeholder="A pattern, such as customer:*" {...bind("fairBy")} />
        <Checkbox {...bind("ordered")} />
      </div>
      <div className="field-row">
        <TextField placeholder="body:usage.total_tokens" {...bind("weightFrom")} />
        <Checkbox {...bind("on410")} />
      </div>
      <TextField placeholder="MON-FRI 09:00-17:00" {...bind("hours")} />
    </fieldset>
  );
}

export function PolicyFields({ draft, onChange }: FieldsProps): ReactElement {
  const bind = bindTo(draft, onChange);
  return (
    <>
      <TextField
        hint="End it in * to give every tag with that prefix limits of its own, as in customer:*"
        required
        {...bind("tag")}
      />
      <div className="field-row">
        <TextField {...WHOLE} placeholder="No limit" {...bind("maxConcurrent")} />
        <TextField
          {...WHOLE}
          placeholder={String(DEFAULT_TIMEOUT_SECONDS)}
          {...bind("requestTimeoutSeconds")}
        />
      </div>
      <ThroughputFields draft={draft} onChange={onChange} />
      <RetryFields draft={draft} onChange={onChange} />
      <FlowFields draft={draft} onChange={onChange} />
    </>
  );
}
