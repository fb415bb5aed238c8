import { type ReactElement, useState } from "react";
import type { Credential } from "../../../../shared/contract/secrets.ts";
import { api } from "../api/client.ts";
import { headersIn } from "../text/header-lines.ts";
import { bindTo } from "../ui/bind.ts";
import { Confirm } from "../ui/dialog.tsx";
import { Segments, TextArea, TextField } from "../ui/fields.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { toast } from "../ui/toast.tsx";
import { AdminOnly } from "./admin-only.tsx";
import { May } from "./roles.tsx";
import { SecretList } from "./secret-list.tsx";

const TYPE_LABELS = { headers: "Fixed headers", oauth2: "OAuth 2 client" };

const EMPTY = {
  type: "headers" as Credential["type"],
  urlPrefix: "",
  tag: "",
  headers: "",
  tokenUrl: "",
  clientId: "",
  clientSecret: "",
  scope: "",
  audience: "",
};

async function save({
  type,
  urlPrefix,
  tag,
  headers,
  scope,
  audience,
  ...client
}: typeof EMPTY): Promise<void> {
  const oauth2 = { ...client, scope: scope.trim() || null, audience: audience.trim() || null };
  await api().credentials.put({
    urlPrefix,
    tag: tag.trim() || null,
    ...(type === "headers" ? { headers: headersIn(headers) } : { oauth2 }),
  });
  toast("Credential saved.");
}

function CredentialDialog({ onClose }: { onClose(): void }): ReactElement {
  const [draft, setDraft] = useState(EMPTY);
  const bind = bindTo(draft, setDraft);
  return (
    <Confirm
      title="Set a credential"
      wide
      confirmLabel="Save credential"
      onConfirm={() => save(draft)}
      onClose={onClose}
    >
      <div className="field-row">
        <TextField inputMode="url" placeholder="https://api.example.com" required {...bind("urlPrefix")} />
        <TextField placeholder="Any tag" {...bind("tag")} />
      </div>
      <Segments options={TYPE_LABELS} {...bind("type", "Type")} />
      {draft.type === "headers" ? (
        <TextArea
          rows={3}
          placeholder="Authorization: Bearer …"
          hint="One on each line."
          required
          {...bind("headers")}
        />
      ) : (
        <>
          <TextField inputMode="url" required {...bind("tokenUrl")} />
          <div className="field-row">
            <TextField required {...bind("clientId")} />
            <TextField type="password" autoComplete="new-password" required {...bind("clientSecret")} />
          </div>
          <div className="field-row">
            <TextField placeholder="None" {...bind("scope")} />
            <TextField placeholder="None" {...bind("audience")} />
          </div>
        </>
      )}
      <small>
        It replaces any credential with the same prefix and tag. Its values are never shown again.
      </small>
    </Confirm>
  );
}

export function CredentialsPage(): ReactElement {
  return (
    <Page
      title="Credentials"
      summary="Added to each request under a prefix as it is sent, so a new value reaches pending triggers, retries and replays."
      actions={
        <May right="admin">
          <DialogButton className="primary" dialog={(close) => <CredentialDialog onClose={close} />}>
            Set a credential
          </DialogButton>
        </May>
      }
    >
      <AdminOnly subject="credentials">
        {() => (
          <SecretList<Credential>
            noun="credential"
            label="Credentials"
            group={() => api().credentials}
            advice="Set one, so that triggers need not store a target's token."
            detail={{
              name: "Adds",
              of: ({ type, headerNames }) => (
                <>
                  {TYPE_LABELS[type]} <span className="subline">{headerNames.join(", ")}</span>
                </>
              ),
            }}
            effectOfDeleting="Requests are sent without it from now on, also those that are already scheduled."
          />
        )}
      </AdminOnly>
    </Page>
  );
}
