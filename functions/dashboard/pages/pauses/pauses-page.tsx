import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Pause } from "../../../../shared/contract/flow-endpoints.ts";
import { May } from "../access/roles.tsx";
import { usePauses } from "../api/queries.ts";
import { TagLink } from "../triggers/trigger-labels.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Page, Panel } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { TimeAndAge } from "../ui/time.tsx";
import { PauseButton, WaitingLink } from "./pause-controls.tsx";
import { NO_END, PauseDialog } from "./pause-dialogs.tsx";

const COLUMNS: Column[] = [
  { name: "Paused", width: "rest" },
  { name: "Waiting", width: "medium" },
  { name: "Since", width: "medium", isOptional: true },
  { name: "Until", width: "medium" },
  { name: "Actions", width: "medium", isUnlabelled: true },
];

function PauseRow({ pause }: { pause: Pause }): ReactElement {
  const { tag, note, createdAt, until } = pause;
  return (
    <tr>
      <td className="lead">
        {tag === null ? <strong>The whole project</strong> : <TagLink tag={tag} />}
        {note && (
          <span className="subline" title={note}>
            {note}
          </span>
        )}
      </td>
      <td data-label="Waiting">
        {pause.waiting > 0 ? <WaitingLink pause={pause} /> : <span className="muted">None</span>}
      </td>
      <td className="optional">
        <TimeAndAge at={createdAt} />
      </td>
      <td data-label="Until">{until ? <TimeAndAge at={until} /> : NO_END}</td>
      <td className="row-actions">
        <PauseButton scope={tag} />
      </td>
    </tr>
  );
}

function PausesTable({ pauses }: { pauses: Pause[] }): ReactElement {
  return (
    <Table label="Pauses" columns={COLUMNS}>
      {pauses.map((pause) => (
        <PauseRow key={pause.id} pause={pause} />
      ))}
    </Table>
  );
}

const SHOWN_ON_OVERVIEW = 5;

export function PausesPanel(): ReactElement | null {
  const pauses = usePauses().data ?? [];
  if (pauses.length === 0) return null;
  return (
    <Panel title="Pauses" actions={<Link href="/pauses">See all</Link>}>
      <PausesTable pauses={pauses.slice(0, SHOWN_ON_OVERVIEW)} />
    </Panel>
  );
}

export function PausesPage(): ReactElement {
  const query = usePauses();
  const isProjectPaused = query.data?.some(({ tag }) => tag === null);
  return (
    <Page
      title="Pauses"
      summary="While a pause lasts no attempt starts, whatever the policies say. Callbacks and alerts go on."
      actions={
        <May right="write">
          {!isProjectPaused && <PauseButton scope={null} />}
          <DialogButton className="small primary" dialog={(close) => <PauseDialog onClose={close} />}>
            Pause a tag
          </DialogButton>
        </May>
      }
    >
      <div className="panel">
        <Loaded query={query}>
          {(pauses) =>
            pauses.length > 0 ? (
              <PausesTable pauses={pauses} />
            ) : (
              <Empty title="No pauses">
                A cron is paused on its own page. <Link href="/triggers?status=paused">See paused crons</Link>
              </Empty>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
