import { type ReactElement, useState } from "react";
import type { TagPolicy, TagStatus } from "../../../../shared/contract/replies.ts";
import { patternPrefix } from "../../../../shared/rules/tags.ts";
import { May } from "../access/roles.tsx";
import { useTagStatus } from "../api/queries.ts";
import { AuditTable } from "../audit/audit-table.tsx";
import { PauseButton } from "../pauses/pause-controls.tsx";
import { TagLink } from "../triggers/trigger-labels.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Empty } from "../ui/states.tsx";
import { Backlog, LimitUse } from "./limit-use.tsx";
import { changesBetween } from "./policy-changes.ts";
import { DeletePolicyDialog, PolicyDialog } from "./policy-dialog.tsx";
import {
  flowInWords,
  limitsInWords,
  RETRY_ON_LABELS,
  retriesInWords,
  timeoutInWords,
} from "./policy-words.ts";
import { Hold, StopBadges } from "./tag-stops.tsx";

function Limits({ policy, status }: { policy: TagPolicy; status: TagStatus | undefined }): ReactElement {
  const limits = limitsInWords(policy);
  const flow = flowInWords(policy);
  return (
    <>
      {limits.length > 0 && (status ? <LimitUse status={status} /> : <span>{limits.join(", ")}</span>)}
      {flow !== "" && <div className="muted">{flow}</div>}
      {limits.length === 0 && flow === "" && <span className="muted">None</span>}
      {patternPrefix(policy.tag) !== undefined && <span className="subline">for each matching tag</span>}
      {status && <Hold status={status} />}
    </>
  );
}

interface PolicyRowProps {
  /** As it is written. */
  own: TagPolicy;
  /** With what it inherits from patterns. */
  policy: TagPolicy;
}

export function PolicyRow({ own, policy }: PolicyRowProps): ReactElement {
  const { tag } = own;
  const status = useTagStatus(tag).data;
  const inherits = Object.keys(changesBetween(own, policy)).length > 0;
  const [showsHistory, setShowsHistory] = useState(false);
  return (
    <>
      <tr>
        <td className="lead">
          <span className="tags">
            <TagLink tag={tag} />
            <StopBadges tag={tag} policy={policy} hold={status?.hold} />
          </span>
          {policy.requestTimeoutSeconds !== null && (
            <span className="subline">timeout {timeoutInWords(policy)}</span>
          )}
          {inherits && <span className="subline">partly from a pattern</span>}
          <May right="admin">
            <button
              type="button"
              className="inline"
              aria-label={`History of ${tag}`}
              aria-expanded={showsHistory}
              onClick={() => setShowsHistory(!showsHistory)}
            >
              History
            </button>
          </May>
        </td>
        <td data-label="Limits">
          <Limits policy={policy} status={status} />
        </td>
        <td className="optional">
          {status && <Backlog status={status} />}
          {patternPrefix(tag) !== undefined && <span className="muted">By tag, below</span>}
        </td>
        <td data-label="Retries">
          {policy.retryStrategy === "none" ? (
            <span className="muted">None</span>
          ) : (
            <>
              {retriesInWords(policy)}
              <span className="subline">{RETRY_ON_LABELS[policy.retryOn]}</span>
            </>
          )}
        </td>
        <td className="row-actions lead">
          <May right="write">
            <PauseButton scope={tag} />
            <DialogButton
              className="small"
              aria-label={`Edit ${tag}`}
              dialog={(close) => <PolicyDialog policy={own} onClose={close} />}
            >
              Edit
            </DialogButton>
            <DialogButton
              className="small bad-text"
              aria-label={`Delete ${tag}`}
              dialog={(close) => <DeletePolicyDialog policy={own} onClose={close} />}
            >
              Delete
            </DialogButton>
          </May>
        </td>
      </tr>
      {showsHistory && (
        <tr className="details">
          <td colSpan={5} className="lead">
            <div className="panel">
              <AuditTable
                label={`History of ${tag}`}
                filter={{ subject: tag }}
                pageSize={5}
                empty={<Empty title="No change on record" />}
              />
            </div>
          </td>
        </tr>
      )}
    </>
  );
}
