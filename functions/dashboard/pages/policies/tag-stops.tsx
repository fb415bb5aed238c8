import type { ReactElement } from "react";
import type { PolicySettings, TagStatus } from "../../../../shared/contract/replies.ts";
import { May } from "../access/roles.tsx";
import { api } from "../api/client.ts";
import { PausedBadge } from "../pauses/pause-controls.tsx";
import { Badge } from "../ui/badge.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Time, useHasPassed, When } from "../ui/time.tsx";
import { toast } from "../ui/toast.tsx";
import { hasRateOfZero } from "./policy-words.ts";

interface StopBadgesProps {
  tag: string;
  /** With what it inherits. */
  policy: PolicySettings | null | undefined;
  hold?: TagStatus["hold"];
}

type TagHold = NonNullable<TagStatus["hold"]>;

const HOLD_LABELS: Record<TagHold["reason"], string> = {
  "429": "Held by a 429",
  breaker: "Held by its breaker",
  "410": "Disabled by a 410",
};

function HoldBadge({ hold }: { hold: TagHold }): ReactElement {
  if (useHasPassed(hold.until)) return <Badge tone="warning">Next request is a test</Badge>;
  return <Badge tone="bad">{HOLD_LABELS[hold.reason]}</Badge>;
}

function HoldTimes({ hold: { since, until } }: { hold: TagHold }): ReactElement {
  const hasPassed = useHasPassed(until);
  if (until === null)
    return (
      <span>
        Held since <Time at={since} />. Nothing is sent until someone releases it.
      </span>
    );
  return hasPassed ? (
    <span>
      Its wait ended <When at={until} />. The next request tests the target, and its answer decides.
    </span>
  ) : (
    <span>
      Held from <Time at={since} /> until <Time at={until} />. Then one request tests the target.
    </span>
  );
}

/** Each thing that stops a tag altogether. */
export function StopBadges({ tag, policy, hold }: StopBadgesProps): ReactElement {
  return (
    <>
      <PausedBadge tag={tag} />
      {hasRateOfZero(policy) && <Badge tone="warning">Rate of 0</Badge>}
      {hold && <HoldBadge hold={hold} />}
    </>
  );
}

/** Why a tag is held and until when, with the way to end it. */
export function Hold({ status: { tag, hold } }: { status: TagStatus }): ReactElement | null {
  if (!hold) return null;
  const release = (): Promise<void> =>
    api()
      .tags.releaseHold(tag)
      .then(() => toast(`Released the hold on ${tag}.`));
  return (
    <div className="hold">
      <HoldTimes hold={hold} />
      <May right="write">
        <DialogButton
          className="small"
          aria-label={`Release ${tag}`}
          dialog={(close) => (
            <Confirm title={`Release ${tag}?`} confirmLabel="Release" onConfirm={release} onClose={close}>
              <p>
                What waits is sent within the tag's limits, without one request going first to test the
                target.
              </p>
            </Confirm>
          )}
        >
          Release
        </DialogButton>
      </May>
    </div>
  );
}
