import type { ReactElement, ReactNode } from "react";
import { FIELD_LABELS, type FieldName } from "../text/problems.ts";
import { STATUS_LABELS } from "../triggers/trigger-labels.tsx";
import type { AddressValues } from "../ui/address-query.ts";
import { SelectField } from "../ui/fields.tsx";
import { Fact } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { OUTCOME_LABELS, PeriodFilter, TypedFilter } from "./filter-fields.tsx";
import { ALL_PERIODS, FAILED_SINCE_LABELS, isInstant, periodOf } from "./periods.ts";

export const TRIGGER_FILTER_NAMES = [
  "status",
  "outcome",
  "kind",
  "tag",
  "customKey",
  "recurringId",
  "since",
  "until",
  "failedSince",
  "failedUntil",
  "sort",
] as const;

/** As the address has them. It is the API that checks their values. */
export type TypedFilters = AddressValues<(typeof TRIGGER_FILTER_NAMES)[number]>;

const KIND_LABELS = { "": "Any kind", "one-shot": "One-shot", recurring: "Recurring", instance: "Instance" };

interface FilterFieldsProps {
  filters: TypedFilters;
  onChange(changes: TypedFilters): void;
}

export function TriggerFilterFields({ filters, onChange }: FilterFieldsProps): ReactElement {
  const select = (name: FieldName & keyof TypedFilters, options: Record<string, string>): ReactElement => (
    <SelectField
      label={FIELD_LABELS[name]}
      options={options}
      value={filters[name]?.toLowerCase() ?? ""}
      onChange={(value) => onChange({ [name]: value })}
    />
  );
  return (
    <>
      {select("status", { "": "Any status", pending: "Pending", ...STATUS_LABELS })}
      {select("outcome", { ...OUTCOME_LABELS, dismissed: "Dismissed" })}
      {select("kind", KIND_LABELS)}
      <TypedFilter label="Tag" value={filters.tag} onCommit={(tag) => onChange({ tag })} />
      <TypedFilter
        label="Custom key"
        value={filters.customKey}
        onCommit={(customKey) => onChange({ customKey })}
      />
      {select("sort", { "": "Newest first", due: "Pending, by due time" })}
      {select("failedSince", FAILED_SINCE_LABELS)}
      {filters.failedUntil && (
        <TypedFilter
          label={FIELD_LABELS.failedUntil}
          value={filters.failedUntil}
          onCommit={(failedUntil) => onChange({ failedUntil })}
        />
      )}
      <PeriodFilter label="Scheduled" periods={ALL_PERIODS} bounds={filters} onChange={onChange} />
    </>
  );
}

function boundInWords(text: string | undefined): ReactNode {
  return text !== undefined && isInstant(text) ? <Time at={text} full /> : text;
}

/** Every filter that an action will apply. */
export function FilterFacts({ filters }: { filters: TypedFilters }): ReactElement {
  const { since, until, failedSince, failedUntil } = filters;
  const period = periodOf(ALL_PERIODS, filters);
  return (
    <dl className="facts" aria-label="Filters">
      {(["status", "outcome", "kind", "tag", "customKey"] as const).map((name) => (
        <Fact key={name} name={FIELD_LABELS[name]}>
          {filters[name]}
        </Fact>
      ))}
      <Fact name="Instances of">{filters.recurringId}</Fact>
      <Fact name="Failed">
        {failedSince && (FAILED_SINCE_LABELS[failedSince] ?? <>since {boundInWords(failedSince)}</>)}
      </Fact>
      <Fact name="Failed by">{boundInWords(failedUntil)}</Fact>
      <Fact name="Scheduled">{period}</Fact>
      <Fact name="From">{!period && (boundInWords(since) ?? "No start")}</Fact>
      <Fact name="To">{!period && (boundInWords(until) ?? "No end")}</Fact>
    </dl>
  );
}
