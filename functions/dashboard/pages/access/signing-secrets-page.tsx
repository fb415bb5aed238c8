import { type ReactElement, useState } from "react";
import type { SigningSecret } from "../../../../shared/contract/secrets.ts";
import { api } from "../api/client.ts";
import { once } from "../api/writes.ts";
import { FIELD_LABELS } from "../text/problems.ts";
import { bindTo } from "../ui/bind.ts";
import { SelectField, TextField } from "../ui/fields.tsx";
import { Page } from "../ui/page.tsx";
import { TimeAndAge } from "../ui/time.tsx";
import { AdminOnly } from "./admin-only.tsx";
import { CreateSecret } from "./create-secret.tsx";
import { SecretList } from "./secret-list.tsx";

const EMPTY = { by: "urlPrefix" as "urlPrefix" | "tag", scope: "", secret: "" };

function NewSecretForm(): ReactElement {
  const [draft, setDraft] = useState(EMPTY);
  const { by, scope, secret } = draft;
  const bind = bindTo(draft, setDraft);
  // The API stores a given secret once, so one that is made here survives a lost reply.
  const create = (): Promise<string> =>
    once(["signing secret", draft], async (token) => {
      const made = await api().signingSecrets.create({
        [by]: scope,
        secret: secret.trim() || `whsec_${token}`,
      });
      return made.secret;
    });
  return (
    <CreateSecret
      name="Signing secret"
      buttonLabel="Create secret"
      onCreate={create}
      onDone={() => setDraft({ ...EMPTY, by })}
    >
      <TextField
        placeholder={by === "tag" ? "customer:42" : "https://example.com/hooks"}
        required
        {...bind("scope", FIELD_LABELS[by])}
      />
      <SelectField options={{ urlPrefix: "A URL prefix", tag: "A tag" }} {...bind("by", "Applies to")} />
      <TextField placeholder="None: make a new one" {...bind("secret")} />
    </CreateSecret>
  );
}

export function SigningSecretsPage(): ReactElement {
  return (
    <Page
      title="Signing secrets"
      summary="Requests under a prefix, or with a tag, carry a Standard Webhooks signature. To rotate, add a second secret, switch the target to it, then delete the first."
    >
      <AdminOnly subject="signing secrets">
        {() => (
          <>
            <NewSecretForm />
            <SecretList<SigningSecret>
              noun="signing secret"
              label="Signing secrets"
              group={() => api().signingSecrets}
              advice="Create one, so that a target can tell that a request came from you."
              detail={{ name: "Created", of: ({ createdAt }) => <TimeAndAge at={createdAt} /> }}
              effectOfDeleting="Requests are no longer signed with it. A target that knows only this one will refuse them."
            />
          </>
        )}
      </AdminOnly>
    </Page>
  );
}
