import { type ReactElement, useState } from "react";
import type { TriggerQuery } from "../../../../shared/client/types.ts";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import { useTriggers } from "../api/paged-list.ts";
import { BulkDialog } from "../bulk/bulk-dialog.tsx";
import { Attempts } from "../triggers/attempts-panel.tsx";
import { ConfirmReplay, REPLAYABLE } from "../triggers/trigger-dialogs.tsx";
import { nameOf, StatusBadge } from "../triggers/trigger-labels.tsx";
import { Segments } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";
import { ListView } from "../ui/list-view.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { RelativeTime, Time } from "../ui/time.tsx";

const VIEW_LABELS = { all: "All", failed: "Failed", pending: "Pending" };

const FILTERS: Record<keyof typeof VIEW_LABELS, TriggerQuery> = {
  all: {},
  failed: { outcome: "failed" },
  pending: { status: "pending" },
};

function Delivery({ trigger, mayReplay }: { trigger: Trigger; mayReplay: boolean }): ReactElement {
  const [isOpen, setOpen] = useState(false);
  const { status, nextAttemptAt } = trigger;
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Icon name="chevron" />
          <span className="subject">
            <span className="clipped name">{nameOf(trigger)}</span>
            <span className="subline">
              <Time at={trigger.scheduledAt} />
              {status === "retrying" && nextAttemptAt && (
                <>
                  {" "}
                  · next <RelativeTime at={nextAttemptAt} />
                </>
              )}
            </span>
          </span>
          <StatusBadge trigger={trigger} />
        </summary>
        {isOpen && (
          <>
            <div className="padded actions">
              <span className="subject mono">
                {trigger.method} {trigger.url}
              </span>
              {mayReplay && trigger.kind !== "recurring" && REPLAYABLE.includes(status) && (
                <DialogButton
                  className="small"
                  dialog={(close) => <ConfirmReplay trigger={trigger} onClose={close} />}
                >
                  <Icon name="replay" /> Replay
                </DialogButton>
              )}
            </div>
            <Attempts trigger={trigger} />
          </>
        )}
      </details>
    </li>
  );
}

export function Deliveries({ mayReplay }: { mayReplay: boolean }): ReactElement {
  const [view, setView] = useState<keyof typeof FILTERS>("all");
  const list = useTriggers(FILTERS[view], 25);
  const replayFailed = (close: () => void): ReactElement => (
    <BulkDialog
      title="Replay all that failed"
      action="replay"
      filters={{ outcome: "failed" }}
      onClose={close}
    />
  );
  return (
    <Page
      title="Deliveries"
      summary="What was sent to your server, newest first, and what it answered."
      actions={
        <>
          <Segments label="Show" options={VIEW_LABELS} value={view} onChange={setView} />
          {mayReplay && (
            <DialogButton className="small" dialog={replayFailed}>
              Replay all that failed…
            </DialogButton>
          )}
        </>
      }
    >
      <div className="panel">
        <ListView
          list={list}
          empty={<Empty title={view === "all" ? "No deliveries yet" : `No ${view} deliveries`} />}
        >
          {(triggers) => (
            <ul className="deliveries" aria-label="Deliveries">
              {triggers.map((trigger) => (
                <Delivery key={trigger.id} trigger={trigger} mayReplay={mayReplay} />
              ))}
            </ul>
          )}
        </ListView>
      </div>
    </Page>
  );
}
