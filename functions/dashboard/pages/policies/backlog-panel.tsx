import type { ReactElement } from "react";
import { Link } from "wouter";
import { isTag } from "../../../../shared/rules/tags.ts";
import { useWaitingTags } from "../api/queries.ts";
import { TagLink } from "../triggers/trigger-labels.tsx";
import { ListView } from "../ui/list-view.tsx";
import { Panel } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Backlog, LimitUse } from "./limit-use.tsx";
import { Hold, StopBadges } from "./tag-stops.tsx";

const COLUMNS: Column[] = [
  { name: "Tag", width: "rest" },
  { name: "Limits", width: "rest" },
  { name: "Waiting", width: "medium" },
];

export function BacklogPanel(): ReactElement {
  const list = useWaitingTags();
  return (
    <Panel title="Tags with a backlog">
      <ListView list={list} empty={<Empty title="Nothing is waiting on a limit" />}>
        {(tags) => (
          <Table label="Tags with a backlog" columns={COLUMNS}>
            {tags.map((status) => (
              <tr key={status.tag}>
                <td className="lead">
                  <span className="tags">
                    {isTag(status.tag) ? (
                      <TagLink tag={status.tag} />
                    ) : (
                      <Link href="/triggers?status=queued">Triggers with no tag</Link>
                    )}
                    <StopBadges {...status} />
                  </span>
                </td>
                <td>
                  <LimitUse status={status} />
                  <Hold status={status} />
                </td>
                <td data-label="Waiting">
                  <Backlog status={status} />
                </td>
              </tr>
            ))}
          </Table>
        )}
      </ListView>
    </Panel>
  );
}
