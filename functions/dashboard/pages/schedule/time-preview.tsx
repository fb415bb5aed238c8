import type { ReactElement } from "react";
import type { PreviewQuery } from "../../../../shared/client/types.ts";
import { isRecurring } from "../../../../shared/rules/schedules/kinds.ts";
import { useNextRuns } from "../api/queries.ts";
import { problemIn } from "../text/problems.ts";
import { formatSeconds } from "../text/quantities.ts";
import { zoneNamedBy } from "../text/schedules.ts";
import { wallTimeIn } from "../text/times.ts";
import { type FieldTexts, fieldsThatApply, valuesOf } from "../triggers/field-texts.ts";
import { NextRuns } from "../triggers/next-runs.tsx";
import { useSettled } from "../ui/settled.ts";
import { Notice } from "../ui/states.tsx";

/** The fields that have a say in when a request leaves. */
const TIMING_FIELDS = ["startsAt", "maxRuns", "spreadSeconds", "hours", "tags", "customKey"];

interface PreviewProps {
  scheduledAt: string;
  timezone: string | undefined;
  texts: FieldTexts;
  /** Of a stored trigger. */
  triggerId?: string;
  /** What to say if the time is not in the future. */
  whenPast: string;
}

function queryOf({ scheduledAt, timezone, texts, triggerId }: PreviewProps): PreviewQuery {
  const fields = fieldsThatApply(texts, isRecurring(scheduledAt)).filter(([name]) =>
    TIMING_FIELDS.includes(name),
  );
  const { tags, ...timing }: { tags?: string[] } = valuesOf(texts, fields, undefined);
  return { scheduledAt, timezone, triggerId, count: 3, ...timing, tags: tags?.join() };
}

/** A time is told as skipped by itself, since hours and a spread move it too. */
export function SkippedTimeNote({
  typed,
  zone,
}: {
  typed: string;
  zone: string | undefined;
}): ReactElement | null {
  const [scheduledAt, timezone] = [useSettled(typed), useSettled(zone ?? "UTC")];
  const [at] = useNextRuns({ scheduledAt, timezone, count: 1 }).data ?? [];
  const shown = at && wallTimeIn(at, timezone);
  if (!shown || shown === scheduledAt.slice(0, 16)) return null;
  return (
    <Notice tone="warning">
      The clocks in {timezone} skip {scheduledAt.slice(11)} on that day, so it is sent at {shown.slice(11)}.
    </Notice>
  );
}

function Preview({ query, whenPast }: { query: PreviewQuery; whenPast: string }): ReactElement | null {
  const { data: times, error } = useNextRuns(query);
  const { scheduledAt, timezone, spreadSeconds, customKey, triggerId } = query;
  if (error) return <Notice tone="warning">{problemIn(error).text}</Notice>;
  if (!times) return null;
  if (times.length === 0) return <Notice tone="warning">{whenPast}</Notice>;
  return (
    <>
      <NextRuns times={times} zone={zoneNamedBy(String(scheduledAt)) ?? timezone ?? "UTC"} />
      {Boolean(spreadSeconds) && !customKey && !triggerId && (
        <small>
          The spread adds up to {formatSeconds(Number(spreadSeconds))}. With a custom key, that shows here.
        </small>
      )}
    </>
  );
}

export function TimePreview(props: PreviewProps): ReactElement {
  const typed = JSON.stringify(props);
  const settled = useSettled(typed);
  let content: ReactElement;
  try {
    content = <Preview query={queryOf(JSON.parse(settled))} whenPast={props.whenPast} />;
  } catch (error) {
    content = <Notice tone="warning">{problemIn(error as Error).text}</Notice>;
  }
  return (
    <div className="preview" aria-busy={settled !== typed}>
      {content}
    </div>
  );
}
