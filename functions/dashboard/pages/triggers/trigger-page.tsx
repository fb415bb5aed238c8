import type { ReactElement, ReactNode } from "react";
import { Link } from "wouter";
import { DuecallError } from "../../../../shared/client/errors.ts";
import type { Trigger } from "../../../../shared/contract/replies.ts";
import type { TriggerField } from "../../../../shared/rules/trigger-fields.ts";
import { triggerPath } from "../api/addresses.ts";
import { useTrigger } from "../api/queries.ts";
import { isInstant } from "../filters/periods.ts";
import { TagPanel } from "../policies/tag-panel.tsx";
import { Badge } from "../ui/badge.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { TraceId } from "../ui/message-parts.tsx";
import { Fact, Page, Panel } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { Attempts } from "./attempts-panel.tsx";
import { TEXT_FIELDS, type TextName, textsOf } from "./field-texts.ts";
import { RecurringPanels } from "./recurring-panels.tsx";
import { RequestPanel } from "./request-panel.tsx";
import { Situation } from "./situation.tsx";
import { TriggerActions } from "./trigger-actions.tsx";
import { nameOf, StatusBadge, TagLinks } from "./trigger-labels.tsx";

const CALLBACK_BADGES = {
  pending: <Badge tone="info">Pending</Badge>,
  delivered: <Badge tone="good">Delivered</Badge>,
  failed: <Badge tone="bad">Failed for good</Badge>,
};

function CallbackState({ status, lastError }: NonNullable<Trigger["callback"]>): ReactElement {
  return (
    <>
      {CALLBACK_BADGES[status]}
      {lastError && <span className="last-error mono">{lastError}</span>}
    </>
  );
}

function DetailsPanel({ trigger }: { trigger: Trigger }): ReactElement {
  const { id, kind, scheduledAt, recurringId, tags } = trigger;
  const texts = textsOf(trigger);
  function shown(name: TextName, { placeholder }: TriggerField): ReactNode {
    if (name === "tags") return <TagLinks tags={tags} />;
    if (placeholder === undefined) return "Yes";
    return placeholder === "time" && isInstant(texts[name]) ? <Time at={texts[name]} full /> : texts[name];
  }
  return (
    <Panel title="Details">
      <dl className="padded facts">
        <Fact name="Id">
          <span className="mono">{id}</span> <CopyButton text={id} what="id" />
        </Fact>
        <Fact name="Instance of">
          {recurringId && <Link href={triggerPath(recurringId)}>Its recurring trigger</Link>}
        </Fact>
        {TEXT_FIELDS.map(([name, field]) => (
          <Fact key={name} name={field.label}>
            {texts[name] !== "" && shown(name, field)}
          </Fact>
        ))}
        <Fact name="Scheduled">
          {kind !== "recurring" && (
            <>
              <Time at={scheduledAt} full />
              <span className="subline mono">{scheduledAt}</span>
            </>
          )}
        </Fact>
        <Fact name="Callback">{trigger.callback && <CallbackState {...trigger.callback} />}</Fact>
        <Fact name="Caller's trace">{trigger.callerTraceId && <TraceId id={trigger.callerTraceId} />}</Fact>
        <Fact name="Created">
          <Time at={trigger.createdAt} full />
        </Fact>
        <Fact name="Updated">
          <Time at={trigger.updatedAt} full />
        </Fact>
      </dl>
    </Panel>
  );
}

function TriggerPanels({ trigger }: { trigger: Trigger }): ReactElement {
  return (
    <>
      {trigger.kind === "recurring" ? (
        <RecurringPanels trigger={trigger} />
      ) : (
        <>
          <Situation trigger={trigger} />
          {trigger.blockedBy !== null && <TagPanel tag={trigger.blockedBy} />}
          <Panel title="Attempts">
            <Attempts trigger={trigger} />
          </Panel>
        </>
      )}
      <div className="side-by-side">
        <RequestPanel trigger={trigger} />
        <DetailsPanel trigger={trigger} />
      </div>
    </>
  );
}

export function TriggerPage({ id }: { id: string }): ReactElement {
  const query = useTrigger(id);
  const parent = <Link href="/triggers">Triggers</Link>;
  if (query.error instanceof DuecallError && query.error.tag === "NotFound") {
    return (
      <Page title="Trigger not found" parent={parent}>
        <div className="panel">
          <Empty title="This project has no trigger with that id">
            It may belong to another project, have been erased, or have finished so long ago that it is no
            longer kept.
          </Empty>
        </div>
      </Page>
    );
  }
  const trigger = query.data;
  return (
    <Page
      title={trigger ? nameOf(trigger) : "Trigger"}
      parent={parent}
      summary={
        trigger && (
          <div className="trigger-summary">
            <StatusBadge trigger={trigger} />
            <span className="clipped mono">
              {trigger.method} {trigger.url}
            </span>
          </div>
        )
      }
      actions={trigger && <TriggerActions trigger={trigger} />}
    >
      <Loaded query={query}>{(loaded) => <TriggerPanels trigger={loaded} />}</Loaded>
    </Page>
  );
}
