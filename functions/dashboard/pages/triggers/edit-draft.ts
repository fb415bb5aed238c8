import type { HeaderChanges, TriggerChange } from "../../../../shared/client/types.ts";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { unambiguousCron } from "../../../../shared/rules/cron-ambiguity.ts";
import { refuseField } from "../../../../shared/rules/refusal.ts";
import type { Method } from "../../../../shared/rules/trigger-input.ts";
import { carriesBody } from "../schedule/request-draft.ts";
import { headersIn } from "../text/header-lines.ts";
import { scheduleOf, zoneNamedBy } from "../text/schedules.ts";
import { fromInputValue, toInputValue } from "../text/times.ts";
import { type FieldTexts, TEXT_FIELDS, textsOf, valuesOf } from "./field-texts.ts";

export interface EditDraft extends FieldTexts {
  method: Method;
  url: string;
  /** In the display's zone. */
  time: string;
  cron: string;
  timezone: string;
  skipsOverlap: boolean;
  /** Those to add or replace. */
  headers: string;
  removedHeaders: string[];
  replacesBody: boolean;
  body: string;
}

export function editDraftOf(trigger: Trigger, zone: string): EditDraft {
  return {
    method: trigger.method,
    url: trigger.url,
    time: toInputValue(trigger.scheduledAt, zone),
    cron: trigger.cron === null ? (trigger.schedule ?? "") : unambiguousCron(trigger.cron),
    timezone: trigger.timezone ?? "UTC",
    skipsOverlap: trigger.overlap === "skip",
    headers: "",
    removedHeaders: [],
    replacesBody: false,
    body: "",
    ...textsOf(trigger),
  };
}

function futureTime(time: string, zone: string): string {
  const at = fromInputValue(time, zone);
  if (at === undefined) refuseField("scheduledAt", "is not a date and time");
  if (Date.parse(at) <= Date.now())
    refuseField("scheduledAt", "has passed. Choose a later one, or send it now from its page");
  return at;
}

function headerChanges({ headers, removedHeaders }: EditDraft): HeaderChanges {
  const set = headersIn(headers);
  const setNames = Object.keys(set).map((name) => name.toLowerCase());
  const removed = removedHeaders.filter((name) => !setNames.includes(name.toLowerCase()));
  return { ...Object.fromEntries(removed.map((name) => [name, null])), ...set };
}

/** Only what was edited, so that the API keeps the rest: hidden values, and a colleague's changes. */
export function changeOf(before: EditDraft, draft: EditDraft, zone: string): TriggerChange {
  const isEdited = (name: keyof EditDraft): boolean => draft[name] !== before[name];
  const change: TriggerChange = valuesOf(
    draft,
    TEXT_FIELDS.filter(([name]) => isEdited(name)),
    null,
  );
  if (isEdited("timezone")) change.timezone = draft.timezone.trim() || null;
  if (isEdited("method")) change.method = draft.method;
  if (isEdited("url")) change.url = draft.url.trim();
  if (isEdited("time")) change.scheduledAt = futureTime(draft.time, zone);
  if (isEdited("cron")) {
    change.scheduledAt = scheduleOf(draft.cron);
    change.timezone = zoneNamedBy(change.scheduledAt) ?? change.timezone;
  }
  if (isEdited("skipsOverlap")) change.overlap = draft.skipsOverlap ? "skip" : "allow";
  const headers = headerChanges(draft);
  if (Object.keys(headers).length > 0) change.headers = headers;
  if (!carriesBody(draft.method)) {
    if (isEdited("method")) change.body = null;
  } else if (draft.replacesBody) change.body = draft.body || null;
  return change;
}

/** Puts the stored values into the fields that have not been typed in. */
export function withStored(before: EditDraft, draft: EditDraft, stored: Partial<EditDraft>): EditDraft {
  const untouched = Object.entries(stored).filter(
    ([name]) => draft[name as keyof EditDraft] === before[name as keyof EditDraft],
  );
  return { ...draft, ...Object.fromEntries(untouched) };
}
