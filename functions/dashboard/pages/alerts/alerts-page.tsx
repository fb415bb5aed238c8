import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import type { AlertSettings } from "../../../../shared/contract/alerts.ts";
import { AdminOnly } from "../access/admin-only.tsx";
import { api } from "../api/client.ts";
import { Confirm } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { Form, SubmitButton } from "../ui/form.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Fact, Page } from "../ui/page.tsx";
import { Empty, Loaded, Problem } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { toast } from "../ui/toast.tsx";

function CurrentAlerts({ alerts }: { alerts: AlertSettings | null }): ReactElement {
  if (!alerts) return <Empty title="Alerts are off">Nobody is told when this project's requests fail.</Empty>;
  return (
    <div className="padded stack">
      <dl className="facts">
        <Fact name="Sent to">
          <span className="mono">{alerts.url}</span>
        </Fact>
        <Fact name="Since">
          <Time at={alerts.updatedAt} full />
        </Fact>
      </dl>
      <div>
        <DialogButton
          className="small bad-text"
          dialog={(close) => (
            <Confirm
              title="Turn alerts off?"
              confirmLabel="Turn alerts off"
              danger
              onConfirm={() => api().alerts.delete()}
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
  const query = useQuery({ queryKey: ["alerts"], queryFn: ({ signal }) => api().alerts.get({ signal }) });
  const [url, setUrl] = useState("");
  const save = useMutation({
    mutationFn: () => api().alerts.put({ url }),
    onSuccess() {
      setUrl("");
      toast("Alerts go to this URL from now on.");
    },
  });
  return (
    <>
      <Form className="panel padded stack" onSubmit={() => save.mutate()}>
        <div className="inline-form">
          <TextField
            label="URL"
            inputMode="url"
            placeholder="A Slack incoming webhook, or your own endpoint"
            required
            value={url}
            onChange={setUrl}
          />
          <SubmitButton isBusy={save.isPending}>{query.data ? "Replace URL" : "Turn alerts on"}</SubmitButton>
        </div>
        <Problem error={save.error} />
      </Form>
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
      summary="After each minute with dead letters, expired triggers, missed runs or held tags, one POST says so."
    >
      <AdminOnly subject="alerts">{() => <AlertsForm />}</AdminOnly>
    </Page>
  );
}
