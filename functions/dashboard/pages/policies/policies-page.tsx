import type { ReactElement } from "react";
import type { TagPolicy } from "../../../../shared/contract/replies.ts";
import { indexPolicies, policyCovers, policyOf } from "../../../../shared/rules/policy-resolution.ts";
import { May } from "../access/roles.tsx";
import { usePolicies } from "../api/queries.ts";
import { formatCount } from "../text/quantities.ts";
import { useAddressQuery } from "../ui/address-query.ts";
import { TextField } from "../ui/fields.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { useRemembered } from "../ui/remembered.ts";
import { Empty, Loaded } from "../ui/states.tsx";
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

function PolicyList({ policies, search }: { policies: TagPolicy[]; search: string }): ReactElement {
  const [shownCount, setShownCount] = useRemembered("policies shown", PAGE_SIZE);
  const index = indexPolicies(policies);
  const matches = policies.filter(
    ({ tag }) => tag.toLowerCase().includes(search.toLowerCase()) || policyCovers(tag, search),
  );
  if (policies.length === 0) {
    return (
      <Empty title="No policies yet">
        Without one, a trigger is sent as soon as it is due, and a failure is not retried.
      </Empty>
    );
  }
  if (matches.length === 0) return <Empty title="No policy matches" />;
  return (
    <>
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
        <Loaded query={query}>
          {(policies) => <PolicyList policies={policies} search={search.trim()} />}
        </Loaded>
      </div>
      <BacklogPanel />
    </Page>
  );
}
