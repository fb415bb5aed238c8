import type { ReactElement } from "react";
import type { Credential } from "../../../../shared/contract/secrets.ts";
import { CREDENTIAL_KINDS } from "../../../../shared/rules/credential-kinds.ts";
import { api } from "../api/client.ts";
import { DialogButton } from "../ui/open-dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { AdminOnly } from "./admin-only.tsx";
import { ReplaceCredentialDialog, SetCredentialDialog } from "./credential-dialogs.tsx";
import { May } from "./roles.tsx";
import { SecretList } from "./secret-list.tsx";

export function CredentialsPage(): ReactElement {
  return (
    <Page
      title="Credentials"
      summary="Added to each request under a prefix as it is sent, so a new value reaches pending triggers, retries and replays."
      actions={
        <May right="admin">
          <DialogButton className="primary" dialog={(close) => <SetCredentialDialog onClose={close} />}>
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
              of: ({ type, headerNames, updatedAt }) => (
                <>
                  {CREDENTIAL_KINDS[type].label} <span className="subline">{headerNames.join(", ")}</span>
                  {updatedAt && (
                    <span className="subline">
                      changed <RelativeTime at={updatedAt} />
                    </span>
                  )}
                </>
              ),
            }}
            action={(credential) => (
              <DialogButton
                className="small"
                aria-label={`Replace the credential for ${credential.tag ?? credential.urlPrefix}`}
                dialog={(close) => <ReplaceCredentialDialog credential={credential} onClose={close} />}
              >
                Replace
              </DialogButton>
            )}
            effectOfDeleting="Requests are sent without it from now on, also those that are already scheduled."
          />
        )}
      </AdminOnly>
    </Page>
  );
}
