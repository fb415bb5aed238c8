import { type ReactElement, useId } from "react";
import { useDisplayZone } from "../shell/preferences.ts";
import { TIME_UNIT_LABELS } from "../text/quantities.ts";
import { scheduleInWords, scheduleOf } from "../text/schedules.ts";
import { bindTo } from "../ui/bind.ts";
import { Checkbox, type FieldProps, Segments, SelectField, TextField } from "../ui/fields.tsx";
import { type RequestDraft, scheduledAtOf, zoneOf } from "./request-draft.ts";
import { SkippedTimeNote, TimePreview } from "./time-preview.tsx";

const ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];

export const SKIP_OVERLAP_LABEL = "Skip a run while an earlier one is unfinished";

export function CronField(props: FieldProps): ReactElement {
  const hint = scheduleInWords(scheduleOf(props.value)) ?? "Five fields, or six with seconds first";
  return <TextField className="mono" hint={hint} required {...props} />;
}

export function ZoneField(props: FieldProps): ReactElement {
  const zonesId = useId();
  return (
    <>
      <TextField list={zonesId} {...props} />
      <datalist id={zonesId}>
        {ZONES.map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}

interface WhenFieldsProps {
  draft: RequestDraft;
  onChange(changes: Partial<RequestDraft>): void;
}

export function WhenFields({ draft, onChange }: WhenFieldsProps): ReactElement {
  const bind = bindTo(draft, onChange);
  const displayZone = useDisplayZone();
  const { when } = draft;
  const isSentIfPast = when !== "time" || draft.runMissed;
  return (
    <>
      <Segments
        options={{ now: "Now", delay: "After a delay", time: "At a time", cron: "Recurring" }}
        {...bind("when", "When")}
      />
      {when === "delay" && (
        <div className="field-row">
          <TextField type="number" min={1} required {...bind("delay", "Delay")} />
          <SelectField<string> options={TIME_UNIT_LABELS} {...bind("delayUnit", "Unit")} />
        </div>
      )}
      {when === "time" && (
        <>
          <div className="field-row">
            <TextField type="datetime-local" required {...bind("time", "Date and time")} />
            <ZoneField {...bind("timezone")} />
          </div>
          <SkippedTimeNote typed={draft.time} zone={zoneOf(draft, displayZone)} />
          <Checkbox {...bind("runMissed", "Send at once if that time has passed")} />
        </>
      )}
      {when === "cron" && (
        <>
          <div className="field-row">
            <CronField {...bind("cron", "Cron")} />
            <ZoneField {...bind("timezone")} />
          </div>
          <small>It also takes rate(90 minutes), or a calendar's rule such as FREQ=WEEKLY;BYDAY=TU.</small>
          <Checkbox {...bind("skipsOverlap", SKIP_OVERLAP_LABEL)} />
        </>
      )}
      {(when !== "now" || draft.hours !== "" || draft.spreadSeconds !== "") && (
        <TimePreview
          key={when}
          scheduledAt={scheduledAtOf(draft)}
          timezone={zoneOf(draft, displayZone)}
          texts={draft}
          whenPast={
            when === "cron"
              ? "It has no more runs."
              : isSentIfPast
                ? "The request is sent at once."
                : "That time has passed."
          }
        />
      )}
    </>
  );
}
