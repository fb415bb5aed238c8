import { type ReactElement, useId } from "react";
import { useNextRuns } from "../api/queries.ts";
import { useDisplayZone } from "../shell/preferences.ts";
import { cronInWords } from "../text/cron-words.ts";
import { problemIn } from "../text/problems.ts";
import { TIME_UNIT_LABELS } from "../text/quantities.ts";
import { wallTimeIn } from "../text/times.ts";
import { NextRuns } from "../triggers/next-runs.tsx";
import { bindTo } from "../ui/bind.ts";
import { Checkbox, type FieldProps, Segments, SelectField, TextField } from "../ui/fields.tsx";
import { useSettled } from "../ui/settled.ts";
import { Notice } from "../ui/states.tsx";
import { bareCron, type RequestDraft, scheduledAtOf, zoneOf } from "./request-draft.ts";

const ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];

export const SKIP_OVERLAP_LABEL = "Skip a run while an earlier one is unfinished";

interface PreviewProps {
  scheduledAt: string;
  timezone: string | undefined;
  /** What to say if the time is not in the future. */
  whenPast: string;
}

/** `at` is the instant that was made of the date and time `typed`. */
export function SkippedTimeNote({
  typed,
  at,
  zone,
}: {
  typed: string;
  at: string | undefined;
  zone: string;
}): ReactElement | null {
  const shown = at && /^[\d-]{10}T\d\d:\d\d$/.test(typed) && wallTimeIn(at, zone);
  if (!shown || shown === typed) return null;
  return (
    <Notice tone="warning">
      The clocks in {zone} skip {typed.slice(11)} on that day, so it is sent at {shown.slice(11)}.
    </Notice>
  );
}

export function TimePreview(typed: PreviewProps): ReactElement | null {
  const scheduledAt = useSettled(typed.scheduledAt);
  const timezone = useSettled(typed.timezone ?? "") || undefined;
  const { data: times, error } = useNextRuns({ scheduledAt, timezone, count: 3 });
  if (scheduledAt === "" || !(times || error)) return null;
  const warning = error ? problemIn(error).text : times?.length === 0 && typed.whenPast;
  return (
    <div className="stack" aria-busy={scheduledAt !== typed.scheduledAt || timezone !== typed.timezone}>
      {warning ? <Notice tone="warning">{warning}</Notice> : <NextRuns times={times ?? []} />}
      <SkippedTimeNote typed={scheduledAt} at={times?.[0]} zone={timezone ?? "UTC"} />
    </div>
  );
}

export function CronField(props: FieldProps): ReactElement {
  const hint = cronInWords(bareCron(props.value)) ?? "Five fields, or six with seconds first";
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
  const isSentIfPast = when === "delay" || draft.runMissed;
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
          <Checkbox {...bind("runMissed", "Send at once if that time has passed")} />
        </>
      )}
      {when === "cron" && (
        <>
          <div className="field-row">
            <CronField {...bind("cron", "Cron")} />
            <ZoneField {...bind("timezone")} />
          </div>
          <Checkbox {...bind("skipsOverlap", SKIP_OVERLAP_LABEL)} />
        </>
      )}
      {when !== "now" && (
        <TimePreview
          key={when}
          scheduledAt={scheduledAtOf(draft)}
          timezone={zoneOf(draft, displayZone)}
          whenPast={isSentIfPast ? "The request is sent at once." : "That time has passed."}
        />
      )}
    </>
  );
}
