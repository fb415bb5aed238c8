import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Pause } from "../../../../shared/contract/flow-endpoints.ts";
import { useMay } from "../access/roles.tsx";
import { withQuery } from "../api/addresses.ts";
import { usePauses } from "../api/queries.ts";
import { counted } from "../text/quantities.ts";
import { Badge } from "../ui/badge.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Notice } from "../ui/states.tsx";
import { When } from "../ui/time.tsx";
import { PauseDialog, ResumeDialog } from "./pause-dialogs.tsx";
import { type PauseScope, pausesOver, scopeInWords } from "./pause-scope.ts";

/** Pause, or Resume if this very scope has a pause. Both ask first, so no stray click lets a backlog go. */
export function PauseButton({ scope }: { scope: PauseScope }): ReactElement | null {
  const pauses = usePauses().data;
  const mayWrite = useMay("write");
  if (!pauses || !mayWrite) return null;
  const own = pauses.find(({ tag }) => tag === scope);
  const verb = own ? "Resume" : "Pause";
  return (
    <DialogButton
      className="small"
      aria-label={`${verb} ${scopeInWords(scope)}`}
      dialog={(close) =>
        own ? <ResumeDialog pause={own} onClose={close} /> : <PauseDialog scope={scope} onClose={close} />
      }
    >
      {scope === null && !own ? "Pause the whole project" : verb}
    </DialogButton>
  );
}

/** Whether a tag or pattern is paused, and by what if not by a pause of its own. */
export function PausedBadge({ tag }: { tag: string }): ReactElement | null {
  const pauses = pausesOver(usePauses().data ?? [], tag);
  const pause = pauses.find((each) => each.tag === tag) ?? pauses[0];
  if (!pause) return null;
  return (
    <Badge tone="warning">{pause.tag === tag ? "Paused" : `Paused with ${scopeInWords(pause.tag)}`}</Badge>
  );
}

export function WaitingLink({ pause: { tag, waiting } }: { pause: Pause }): ReactElement {
  return (
    <Link href={withQuery("/triggers", { status: "queued", tag: tag ?? undefined })}>
      {counted(waiting, "trigger")}
    </Link>
  );
}

/** On every page, since it explains why nothing is sent. */
export function ProjectPauseNotice(): ReactElement | null {
  const pause = usePauses().data?.find(({ tag }) => tag === null);
  if (!pause) return null;
  return (
    <Notice tone="warning">
      <strong>The whole project is paused.</strong>{" "}
      {pause.until && (
        <>
          It resumes <When at={pause.until} />.{" "}
        </>
      )}
      {pause.note && <q>{pause.note}</q>}{" "}
      {pause.waiting > 0 && (
        <>
          <WaitingLink pause={pause} />
          {pause.waiting === 1 ? " waits" : " wait"}.{" "}
        </>
      )}
      <Link href="/pauses">See pauses</Link>
    </Notice>
  );
}
