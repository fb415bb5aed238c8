import { useQuery } from "@tanstack/react-query";
import type { ReactElement } from "react";
import { Link } from "wouter";
import type { OVERVIEW_RANGES, Overview } from "../../../../shared/contract/replies.ts";
import { withQuery } from "../api/addresses.ts";
import { api } from "../api/client.ts";
import { POLL_MS, usePolling } from "../api/polling.ts";
import { usePolicies, useProject } from "../api/queries.ts";
import { PausesPanel } from "../pauses/pauses-page.tsx";
import { BacklogPanel } from "../policies/backlog-panel.tsx";
import { formatCount } from "../text/quantities.ts";
import { TriggerLink } from "../triggers/trigger-labels.tsx";
import { useAddressQuery } from "../ui/address-query.ts";
import { Segments } from "../ui/fields.tsx";
import { Page, Panel } from "../ui/page.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { TimeAndAge } from "../ui/time.tsx";
import { AttemptsChart, LatenessChart } from "./activity-charts.tsx";
import { DeadLettersPanel, RetryingPanel } from "./failure-panels.tsx";
import { Totals } from "./totals.tsx";

type Range = (typeof OVERVIEW_RANGES)[number];

const RANGE_LABELS: Record<Range, string> = { "1h": "1 hour", "6h": "6 hours", "24h": "24 hours" };

const DUE_COLUMNS: Column[] = [
  { name: "Trigger", width: "rest" },
  { name: "Due", width: "medium" },
];

function DueNext({ overview, tag }: { overview: Overview; tag?: string }): ReactElement {
  const { dueNext: triggers, dueNextIsPartial } = overview;
  const all = withQuery("/triggers", { sort: "due", tag });
  return (
    <Panel title="Due next" actions={<Link href={all}>See all</Link>}>
      {triggers.length === 0 && dueNextIsPartial ? (
        <Empty title="No match so far">
          Later triggers have not been searched. <Link href={all}>Search them</Link>
        </Empty>
      ) : triggers.length === 0 ? (
        <Empty title="Nothing is due soon">
          <Link href="/schedule">Schedule a request</Link>
        </Empty>
      ) : (
        <Table label="Due next" columns={DUE_COLUMNS}>
          {triggers.map((trigger) => (
            <tr key={trigger.id}>
              <td className="elastic">
                <TriggerLink trigger={trigger} />
              </td>
              <td>
                <TimeAndAge at={trigger.nextAttemptAt ?? trigger.scheduledAt} />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Panel>
  );
}

export function OverviewPage(): ReactElement {
  const every = usePolling();
  const { values: address, change: changeAddress } = useAddressQuery(["range", "tag"]);
  const { tag } = address;
  const policyTags =
    usePolicies()
      .data?.items.map((policy) => policy.tag)
      .sort() ?? [];
  const range = (Object.keys(RANGE_LABELS) as Range[]).find((known) => known === address.range) ?? "1h";
  const query = useQuery({
    queryKey: ["overview", range, tag],
    queryFn: ({ signal }) => api().overview(range, { tag, signal }),
    refetchInterval: every(range === "1h" ? POLL_MS.usual : POLL_MS.slow),
  });
  const { monthQuota = null, monthQuotaRemaining = null } = useProject().data?.project ?? {};
  const hasQuota = monthQuota !== null && monthQuotaRemaining !== null;

  return (
    <Page
      title="Overview"
      summary={
        hasQuota &&
        `${formatCount(monthQuotaRemaining)} of ${formatCount(monthQuota)} triggers left this month.`
      }
      actions={
        <>
          {(tag || policyTags.length > 0) && (
            <select
              className="compact"
              aria-label="Tag"
              value={tag ?? ""}
              onChange={(event) => changeAddress({ tag: event.target.value })}
            >
              <option value="">All tags</option>
              {[...new Set(tag ? [...policyTags, tag] : policyTags)].map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
          <Segments
            label="Period"
            options={RANGE_LABELS}
            value={range}
            onChange={(range) => changeAddress({ range })}
          />
        </>
      }
    >
      {monthQuotaRemaining === 0 && (
        <Notice tone="bad">
          This month's quota is used up: new triggers are refused, and recurring runs skipped.
        </Notice>
      )}
      <Loaded query={query}>
        {(overview) => (
          <>
            <Totals overview={overview} tag={tag} />
            <div className="side-by-side last-on-phone">
              <AttemptsChart overview={overview} />
              <LatenessChart overview={overview} />
            </div>
          </>
        )}
      </Loaded>
      <PausesPanel />
      <DeadLettersPanel tag={tag} />
      <RetryingPanel tag={tag} />
      <div className="side-by-side">
        {query.data && <DueNext overview={query.data} tag={tag} />}
        <BacklogPanel />
      </div>
    </Page>
  );
}
