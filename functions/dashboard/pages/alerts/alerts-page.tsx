import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import type { AlertAnswer, AlertSettings } from "../../../../shared/contract/alerts.ts";
import { AdminOnly } from "../access/admin-only.tsx";
import { api } from "../api/client.ts";
import { POLL_MS, usePolling } from "../api/polling.ts";
import { Objection, useAction } from "../ui/action.ts";
import { Badge } from "../ui/badge.tsx";
import { Confirm, ObjectionDialog } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { ActionButton, Form, SubmitButton } from "../ui/form.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Fact, Page } from "../ui/page.tsx";
import { Empty, Loaded, Problem } from "../ui/states.tsx";
import { Time, When } from "../ui/time.tsx";
import { toast } from "../ui/toast.tsx";

const FORMAT_LABELS: Record<AlertSettings["format"], string> = {
  json: "JSON",
  slack: "Slack",
  discord: "Discord",
  teams: "Microsoft Teams",
  "google-chat": "Google Chat",
};

const isAccepted = ({ responseStatus }: AlertAnswer): boolean =>
  Math.floor((responseStatus ?? 0) / 100) === 2;

function answerInWords({ responseStatus, errorMessage }: AlertAnswer): string {
  return errorMessage ?? `Answered with ${responseStatus}`;
}

async function sendTest(): Promise<string> {
  const answer = await api().alerts.test();
  if (!isAccepted(answer)) throw new Error(`The test alert was not accepted. ${answerInWords(answer)}`);
  return "The test alert was accepted.";
}

/** Does `write` only to the alerts that were on screen. */
async function changeAlerts(seen: AlertSettings | null, write: () => Promise<unknown>): Promise<unknown> {
  const current = await api().alerts.get();
  if (!current || current.updatedAt === seen?.updatedAt) return write();
  throw new Objection({
    title: "The alerts have changed",
    details: <AlertFacts alerts={current} />,
    confirmLabel: "Go on anyway",
    proceed: () => changeAlerts(current, write),
  });
}

function AlertFacts({
  alerts: { url, format, updatedAt, lastDelivery },
}: {
  alerts: AlertSettings;
}): ReactElement {
  return (
    <dl className="facts">
      <Fact name="Sent to">
        <span className="mono">{url}</span>
      </Fact>
      <Fact name="Format">{FORMAT_LABELS[format]}</Fact>
      <Fact name="Since">
        <Time at={updatedAt} full />
      </Fact>
      <Fact name="Last alert">
        {lastDelivery ? (
          <>
            <Badge tone={isAccepted(lastDelivery) ? "good" : "bad"}>
              {isAccepted(lastDelivery) ? "Accepted" : "Failed"}
            </Badge>{" "}
            <When at={lastDelivery.at} />. {answerInWords(lastDelivery)}
          </>
        ) : (
          "None yet"
        )}
      </Fact>
    </dl>
  );
}

function CurrentAlerts({ alerts }: { alerts: AlertSettings | null }): ReactElement {
  if (!alerts) return <Empty title="Alerts are off">Nobody is told when this project's requests fail.</Empty>;
  return (
    <div className="padded stack">
      <AlertFacts alerts={alerts} />
      <div className="actions">
        <ActionButton className="small" action={sendTest}>
          Send a test
        </ActionButton>
        <DialogButton
          className="small bad-text"
          dialog={(close) => (
            <Confirm
              title="Turn alerts off?"
              confirmLabel="Turn alerts off"
              danger
              onConfirm={() => changeAlerts(alerts, () => api().alerts.delete())}
              onClose={close}
            >
              <p>Nobody is told of failures until a URL is set again.</p>
            </Confirm>
          )}
        >
          Turn off
        </DialogButton>
      </div>
    </div>
  );
}

function AlertsForm(): ReactElement {
  const query = useQuery({
    queryKey: ["alerts"],
    queryFn: ({ signal }) => api().alerts.get({ signal }),
    refetchInterval: usePolling()(POLL_MS.slow),
  });
  const [url, setUrl] = useState("");
  const [format, setFormat] = useState<AlertSettings["format"] | "">("");
  async function put(): Promise<void> {
    await api().alerts.put({ url, format: format || null });
    toast("Alerts go to this URL from now on.");
  }
  const save = useAction(
    "Set the alerts' URL",
    () => changeAlerts(query.data ?? null, put),
    () => setUrl(""),
  );
  return (
    <>
      <Form className="panel padded stack" onSubmit={save.start}>
        <div className="inline-form">
          <TextField
            label="URL"
            inputMode="url"
            placeholder="A chat's incoming webhook, or your own endpoint"
            required
            value={url}
            onChange={setUrl}
          />
          <SelectField
            label="Format"
            options={{ "": "By the URL's host", ...FORMAT_LABELS }}
            value={format}
            onChange={setFormat}
          />
          <SubmitButton isBusy={save.isPending}>{query.data ? "Replace URL" : "Turn alerts on"}</SubmitButton>
        </div>
        <Problem error={save.error} />
      </Form>
      <ObjectionDialog action={save} />
      <div className="panel">
        <Loaded query={query}>{(alerts) => <CurrentAlerts alerts={alerts} />}</Loaded>
      </div>
    </>
  );
}

export function AlertsPage(): ReactElement {
  return (
    <Page
      title="Alerts"
      summary="After each minute with bad news, such as dead letters, missed runs or held tags, one POST says so."
    >
      <AdminOnly subject="alerts">{() => <AlertsForm />}</AdminOnly>
    </Page>
  );
}
