import { type ReactElement, useState } from "react";
import type { Key } from "../../../../shared/contract/replies.ts";
import { api } from "../api/client.ts";
import { useWholeList } from "../api/queries.ts";
import { signOut } from "../api/session.ts";
import { once, tookEffect } from "../api/writes.ts";
import { Badge } from "../ui/badge.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { TimeAndAge } from "../ui/time.tsx";
import { toast } from "../ui/toast.tsx";
import { AdminOnly } from "./admin-only.tsx";
import { CreateSecret } from "./create-secret.tsx";

const ROLE_LABELS: Record<Key["role"], string> = {
  "read-only": "Read-only",
  "schedule-only": "Schedule-only",
  standard: "Standard",
  admin: "Admin",
};

const COLUMNS: Column[] = [
  { name: "Name", width: "rest" },
  { name: "Key", width: "medium" },
  { name: "Role", width: "medium" },
  { name: "Created", width: "medium", isOptional: true },
  { name: "Actions", width: "narrow", isUnlabelled: true },
];

function NewKeyForm(): ReactElement {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Key["role"]>("standard");
  async function create(): Promise<string> {
    const made = await once(["key", name, role], (idempotencyKey) =>
      api().keys.create({ name, role }, { idempotencyKey }),
    );
    return made.apiKey;
  }
  return (
    <CreateSecret name="API key" buttonLabel="Create key" onCreate={create} onDone={() => setName("")}>
      <TextField label="Name" placeholder="What will use it" required value={name} onChange={setName} />
      <SelectField label="Role" options={ROLE_LABELS} value={role} onChange={setRole} />
    </CreateSecret>
  );
}

function RevokeDialog({
  apiKey,
  isOwn,
  onClose,
}: {
  apiKey: Key;
  isOwn: boolean;
  onClose(): void;
}): ReactElement {
  async function revoke(): Promise<void> {
    await tookEffect(api().keys.revoke(apiKey.id));
    if (isOwn) signOut();
    else toast("Key revoked.");
  }
  return (
    <Confirm title="Revoke this key?" confirmLabel="Revoke key" danger onConfirm={revoke} onClose={onClose}>
      <p>
        <bdi className="name">{apiKey.name}</bdi> stops working within five seconds. Triggers that it
        scheduled are still sent.
      </p>
      {isOwn && <Notice tone="warning">It is your own key, so you will be signed out.</Notice>}
    </Confirm>
  );
}

function KeyList({ ownKey }: { ownKey: Key }): ReactElement {
  const query = useWholeList("keys", (options) => api().keys.list(options));
  return (
    <div className="panel">
      <Loaded query={query}>
        {(keys) => (
          <Table label="API keys" columns={COLUMNS}>
            {keys.map((key) => (
              <tr key={key.id}>
                <td className="lead">
                  <span className="clipped name">{key.name}</span>
                  {key.id === ownKey.id && <span className="subline">You are signed in with this key</span>}
                </td>
                <td className="mono">ttr_…{key.lastCharacters}</td>
                <td>
                  <Badge tone={key.role === "admin" ? "info" : "neutral"}>{ROLE_LABELS[key.role]}</Badge>
                </td>
                <td className="optional">
                  <TimeAndAge at={key.createdAt} />
                </td>
                <td className="row-actions">
                  <DialogButton
                    className="small bad-text"
                    aria-label={`Revoke ${key.name}`}
                    dialog={(close) => (
                      <RevokeDialog apiKey={key} isOwn={key.id === ownKey.id} onClose={close} />
                    )}
                  >
                    Revoke
                  </DialogButton>
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Loaded>
    </div>
  );
}

export function KeysPage(): ReactElement {
  return (
    <Page
      title="API keys"
      summary="A read-only key only reads, and a schedule-only key schedules and cancels. Only an admin key manages keys, secrets and alerts, erases, and reads stored values."
    >
      <AdminOnly subject="API keys">
        {(ownKey) => (
          <>
            <NewKeyForm />
            <KeyList ownKey={ownKey} />
          </>
        )}
      </AdminOnly>
    </Page>
  );
}
