import type { ReactElement, ReactNode } from "react";
import { Link } from "wouter";
import type { AuditFilter } from "../../../../shared/client/team.ts";
import type { AuditEntry } from "../../../../shared/contract/audit.ts";
import { triggerPath, withQuery } from "../api/addresses.ts";
import { api } from "../api/client.ts";
import { usePagedList } from "../api/paged-list.ts";
import { POLL_MS } from "../api/polling.ts";
import { isInstant } from "../filters/periods.ts";
import { settingInWords } from "../policies/policy-words.ts";
import { FIELD_LABELS } from "../text/problems.ts";
import { Badge } from "../ui/badge.tsx";
import { ListView } from "../ui/list-view.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Time, TimeAndAge } from "../ui/time.tsx";

const COLUMNS: Column[] = [
  { name: "What", width: "wide" },
  { name: "Changes", width: "rest" },
  { name: "Who", width: "medium" },
  { name: "When", width: "medium" },
];

const LABELS: Record<string, string> = {
  ...FIELD_LABELS,
  scheduledAt: "Scheduled",
  until: "Until",
  count: "Triggers",
};

function labelOf(name: string): string {
  const words = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return LABELS[name] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

function valueInWords(name: string, value: unknown): ReactNode {
  if (value === "***") return "hidden";
  return typeof value === "string" && isInstant(value) ? <Time at={value} /> : settingInWords(name, value);
}

function Changes({ changes }: Pick<AuditEntry, "changes">): ReactElement {
  return (
    <ul>
      {Object.entries(changes).map(([name, { from, to }]) => (
        <li key={name}>
          <span className="muted">{labelOf(name)}</span>{" "}
          {from !== null && from !== to && (
            <>
              <bdi>{valueInWords(name, from)}</bdi> →{" "}
            </>
          )}
          <bdi>{valueInWords(name, to)}</bdi>
        </li>
      ))}
    </ul>
  );
}

function Subject({ action, subject }: AuditEntry): ReactNode {
  if (subject === null)
    return action.startsWith("pause.") && <span className="subline">The whole project</span>;
  const href = action.startsWith("trigger.") ? triggerPath(subject) : withQuery("/audit", { subject });
  return (
    <Link href={href} className="clipped mono" title={subject}>
      {subject}
    </Link>
  );
}

interface AuditTableProps {
  label: string;
  filter: AuditFilter;
  pageSize: number;
  empty: ReactNode;
}

export function AuditTable({ label, filter, pageSize, empty }: AuditTableProps): ReactElement {
  const list = usePagedList(["audit", filter], (options) => api().audit.list(filter, options), {
    pageSize,
    pollMs: () => POLL_MS.slow,
  });
  return (
    <ListView list={list} empty={empty}>
      {(entries) => (
        <Table label={label} columns={COLUMNS}>
          {entries.map((entry) => (
            <tr key={entry.id}>
              <td className="lead">
                <span className="name">{entry.action}</span>{" "}
                {entry.unconfirmed && <Badge tone="warning">May not have finished</Badge>}
                <Subject {...entry} />
              </td>
              <td className="lead">
                <Changes changes={entry.changes} />
              </td>
              <td className="elastic">
                {entry.keyId === null ? (
                  entry.keyName
                ) : (
                  <Link href={withQuery("/audit", { keyId: entry.keyId })} className="clipped">
                    {entry.keyName}
                  </Link>
                )}
              </td>
              <td>
                <TimeAndAge at={entry.at} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </ListView>
  );
}
