import type { ReactElement } from "react";
import type { TagStatus } from "../../../../shared/contract/replies.ts";
import { throughputWindow } from "../../../../shared/rules/throughput.ts";
import { formatCount, formatMs } from "../text/quantities.ts";
import { RelativeTime } from "../ui/time.tsx";

function Meter({ name, used, limit }: { name: string; used: number; limit: number }): ReactElement {
  return (
    <li className={used >= limit ? "full" : undefined}>
      <meter value={used} max={limit} aria-label={name} />
      <span>
        {formatCount(used)} of {formatCount(limit)} <span className="muted">{name}</span>
      </span>
    </li>
  );
}

/** A bar for each limit. A window with a rate of 0 has nothing to fill, and is shown as a badge instead. */
export function LimitUse({ status: { policy, windows, inFlight } }: { status: TagStatus }): ReactElement {
  const maxConcurrent = policy?.maxConcurrent ?? null;
  return (
    <ul className="meters">
      {windows
        .filter(({ limit }) => limit > 0)
        .map(({ window, used, limit }) => {
          const rate = policy?.throughput?.[window] ?? limit;
          const name = `per ${rate < 1 ? formatMs(throughputWindow(window, rate).lengthMs) : window}`;
          return <Meter key={window} name={name} used={used} limit={limit} />;
        })}
      {maxConcurrent !== null && <Meter name="in flight" used={inFlight} limit={maxConcurrent} />}
    </ul>
  );
}

export function Backlog({ status: { waiting, oldestWaitingAt } }: { status: TagStatus }): ReactElement {
  if (waiting === 0) return <span className="muted">None</span>;
  return (
    <>
      <strong>{formatCount(waiting)}</strong>
      {oldestWaitingAt && (
        <span className="subline">
          oldest due <RelativeTime at={oldestWaitingAt} />
        </span>
      )}
    </>
  );
}
