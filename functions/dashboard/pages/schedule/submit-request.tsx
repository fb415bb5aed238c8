import type { ReactElement } from "react";
import { Link } from "wouter";
import type { TriggerItem } from "../../../../shared/client/types.ts";
import type { ScheduleReply, Trigger } from "../../../../shared/contract/replies.ts";
import { refuseField } from "../../../../shared/rules/refusal.ts";
import { triggerPath } from "../api/addresses.ts";
import { api } from "../api/client.ts";
import { refuseOwnApiKey } from "../api/writes.ts";
import { TriggerSubject } from "../triggers/trigger-labels.tsx";
import { Objection } from "../ui/action.ts";
import { toast } from "../ui/toast.tsx";

/** The statuses in which scheduling under a trigger's custom key replaces it. */
const REPLACEABLE: Trigger["status"][] = ["registered", "queued", "retrying", "skipped", "active", "paused"];

/** The preview may be some seconds old, and the API would store the request as skipped. */
async function refusePastTime({ scheduledAt, timezone }: TriggerItem): Promise<void> {
  if ((await api().preview({ scheduledAt, timezone })).length > 0) return;
  refuseField(
    "scheduledAt",
    'has passed. Choose a later one, or tick "Send at once if that time has passed"',
  );
}

async function findReplaced({ customKey, ifExists }: TriggerItem): Promise<Trigger | undefined> {
  if (customKey === undefined || ifExists === "keep") return undefined;
  const { items } = await api().triggers.list({ customKey }).page();
  return items.find(({ kind, status }) => kind !== "instance" && REPLACEABLE.includes(status));
}

function replyInWords({ operation, status }: ScheduleReply): string {
  if (status === "skipped") return "Its time had passed, so it was stored as skipped and is not sent.";
  if (operation === "unchanged") return "A trigger already has this custom key, so nothing was scheduled.";
  return operation === "schedule" ? "Scheduled." : "Replaced the trigger that had this custom key.";
}

function ReplacedTrigger({ trigger }: { trigger: Trigger }): ReactElement {
  return (
    <>
      <TriggerSubject trigger={trigger} />
      <p>
        It has this custom key.{" "}
        {trigger.kind === "recurring" && (
          <strong>
            Its {trigger.cron ? "cron" : "schedule"}, {trigger.cron ?? trigger.schedule}, would end.{" "}
          </strong>
        )}
        Its time, headers, body and tags would all give way to what is in the form. To change some and keep
        the rest, <Link href={triggerPath(trigger.id)}>open it and press Edit</Link>.
      </p>
    </>
  );
}

interface SubmitOptions {
  idempotencyKey: string;
  mustBeAhead: boolean;
  onScheduled(): void;
}

/** Resolves to the trigger's id. Replaces no trigger but `seen`. */
export async function submitRequest(
  item: TriggerItem,
  options: SubmitOptions,
  seen?: Trigger,
): Promise<string> {
  refuseOwnApiKey(item.headers);
  if (options.mustBeAhead) await refusePastTime(item);
  const replaced = await findReplaced(item);
  if (replaced && replaced.id !== seen?.id)
    throw new Objection({
      title: "Replace this trigger?",
      details: <ReplacedTrigger trigger={replaced} />,
      confirmLabel: "Replace trigger",
      proceed: () => submitRequest(item, options, replaced),
    });
  const { url, ...rest } = item;
  const reply = await api().schedule(url, { ...rest, idempotencyKey: options.idempotencyKey });
  toast(replyInWords(reply));
  options.onScheduled();
  return reply.triggerId;
}
