import type { ReactElement } from "react";
import type { ListPage } from "../../../../shared/client/types.ts";
import type { TagPolicy } from "../../../../shared/contract/replies.ts";
import { indexPolicies, policyCovers, policyOf } from "../../../../shared/rules/policy-resolution.ts";
import { isTag } from "../../../../shared/rules/tags.ts";
import { May } from "../access/roles.tsx";
import { usePolicies } from "../api/queries.ts";
import { formatCount } from "../text/quantities.ts";
import { useAddressQuery } from "../ui/address-query.ts";
import { TextField } from "../ui/fields.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { useRemembered } from "../ui/remembered.ts";
import { useSettled } from "../ui/settled.ts";
import { Empty, Loaded, Loading } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { BacklogPanel } from "./backlog-panel.tsx";
import { PolicyDialog } from "./policy-dialog.tsx";
import { PolicyRow } from "./policy-row.tsx";

/** Each row polls its tag, and a project may have thousands. */
const PAGE_SIZE = 20;

const COLUMNS: Column[] = [
  { name: "Tag", width: "rest" },
  { name: "Limits and their use", width: "wide" },
  { name: "Waiting", width: "medium", isOptional: true },
  { name: "Retries", width: "rest" },
  { name: "Actions", width: "wide", isUnlabelled: true },
];

function PolicyList({ first, search }: { first: ListPage<TagPolicy>; search: string }): ReactElement {
  const isPartial = first.nextCursor !== undefined;
  const start = useSettled(search);
  // Past the first page, only the API can find a policy.
  const found = usePolicies(isPartial && isTag(start) ? `${start.slice(0, 63)}*` : undefined);
  const policies = [
    ...new Map([...first.items, ...(found.data?.items ?? [])].map((policy) => [policy.id, policy])).values(),
  ];
  const [shownCount, setShownCount] = useRemembered("policies shown", PAGE_SIZE);
  const index = indexPolicies(policies);
  const matches = policies.filter(
    ({ tag }) => tag.toLowerCase().includes(search.toLowerCase()) || policyCovers(tag, search),
  );
  if (policies.length === 0 && !isPartial) {
    return (
      <Empty title="No policies yet">
        Without one, a trigger is sent as soon as it is due, and a failure is not retried.
      </Empty>
    );
  }
  if (matches.length === 0) {
    if (isPartial && start !== search) return <Loading />;
    return (
      <Loaded query={found}>
        {() => <Empty title={isPartial ? "No policy's tag starts so" : "No policy matches"} />}
      </Loaded>
    );
  }
  return (
    <>
      {found.data?.nextCursor !== undefined && (
        <p className="padded muted">
          There are more policies than are listed. Type the start of a tag to find any of them.
        </p>
      )}
      <Table label="Tag policies" columns={COLUMNS}>
        {matches.slice(0, shownCount).map((policy) => (
          <PolicyRow key={policy.id} own={policy} policy={policyOf(index, policy.tag) ?? policy} />
        ))}
      </Table>
      {matches.length > shownCount && (
        <div className="list-footer">
          <button type="button" onClick={() => setShownCount(shownCount + PAGE_SIZE)}>
            Show more ({formatCount(matches.length - shownCount)} left)
          </button>
        </div>
      )}
    </>
  );
}

export function PoliciesPage(): ReactElement {
  const query = usePolicies();
  const { tag = "" } = useAddressQuery(["tag"]).values;
  const [search, setSearch] = useRemembered(`policy search from ${tag}`, tag);
  return (
    <Page
      title="Tag policies"
      summary="Limits, timeouts and retries for every trigger that carries a tag."
      actions={
        <May right="write">
          <DialogButton className="primary" dialog={(close) => <PolicyDialog onClose={close} />}>
            Add policy
          </DialogButton>
        </May>
      }
    >
      <div className="filter-bar">
        <TextField label="Find a tag" type="search" value={search} onChange={setSearch} />
      </div>
      <div className="panel">
        <Loaded query={query}>{(first) => <PolicyList first={first} search={search.trim()} />}</Loaded>
      </div>
      <BacklogPanel />
    </Page>
  );
}
