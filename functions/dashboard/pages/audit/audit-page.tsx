import type { ReactElement } from "react";
import { Link } from "wouter";
import type { AuditFilter } from "../../../../shared/client/team.ts";
import { AUDIT_ACTIONS } from "../../../../shared/contract/audit.ts";
import { AdminOnly } from "../access/admin-only.tsx";
import { api } from "../api/client.ts";
import { useWholeList } from "../api/queries.ts";
import { FaultyAddress } from "../filters/faulty-address.tsx";
import { FilterBar } from "../filters/filter-bar.tsx";
import { PeriodFilter, TypedFilter } from "../filters/filter-fields.tsx";
import { PAST_PERIODS } from "../filters/periods.ts";
import { useAddressQuery } from "../ui/address-query.ts";
import { SelectField } from "../ui/fields.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { AuditTable } from "./audit-table.tsx";

const ACTION_LABELS = {
  "": "Any action",
  ...Object.fromEntries(AUDIT_ACTIONS.map((action) => [action, action])),
};

function KeyFilter({ value, onChange }: { value: string; onChange(keyId: string): void }): ReactElement {
  const keys = useWholeList("keys", (options) => api().keys.list(options)).data ?? [];
  const options = { "": "Any key", ...Object.fromEntries(keys.map(({ id, name }) => [id, name])) };
  return <SelectField<string> label="Key" {...{ options, value, onChange }} />;
}

export function AuditPage(): ReactElement {
  const { values, fault, change } = useAddressQuery(["action", "keyId", "subject", "since", "until"]);
  if (fault) return <FaultyAddress title="Audit log" fault={fault} />;
  return (
    <Page
      title="Audit log"
      summary="Who changed what in the past 400 days, newest first. Scheduling is not listed."
      actions={Object.keys(values).length > 0 && <Link href="/audit">Clear filters</Link>}
    >
      <AdminOnly subject="the audit log" verb="read">
        {() => (
          <>
            <FilterBar filters={values}>
              <SelectField<string>
                label="Action"
                options={ACTION_LABELS}
                value={values.action ?? ""}
                onChange={(action) => change({ action })}
              />
              <KeyFilter value={values.keyId ?? ""} onChange={(keyId) => change({ keyId })} />
              <TypedFilter
                label="Tag or id"
                value={values.subject}
                onCommit={(subject) => change({ subject })}
              />
              <PeriodFilter label="When" periods={PAST_PERIODS} bounds={values} onChange={change} />
            </FilterBar>
            <div className="panel">
              <AuditTable
                label="Audit log"
                filter={values as AuditFilter}
                pageSize={50}
                empty={<Empty title="No entry matches" />}
              />
            </div>
          </>
        )}
      </AdminOnly>
    </Page>
  );
}
