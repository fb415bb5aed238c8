import type { ReactElement, ReactNode } from "react";
import { useAction } from "../ui/action.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Form, SubmitButton } from "../ui/form.tsx";
import { TextBlock } from "../ui/message-parts.tsx";
import { openDialog } from "../ui/open-dialogs.tsx";
import { Problem } from "../ui/states.tsx";

interface CreateSecretProps {
  /** Such as "API key". */
  name: string;
  buttonLabel: string;
  /** Resolves to the secret. */
  onCreate(): Promise<string>;
  onDone(): void;
  /** The form's fields. */
  children: ReactNode;
}

function SecretDialog({
  name,
  secret,
  onClose,
}: {
  name: string;
  secret: string;
  onClose(): void;
}): ReactElement {
  return (
    <Dialog title="Copy it now" onClose={onClose}>
      <div className="stack">
        <p>This is the only time that it is shown.</p>
        <TextBlock name={name} text={secret} />
        <footer className="actions">
          <button type="button" className="primary" onClick={onClose}>
            Done
          </button>
        </footer>
      </div>
    </Dialog>
  );
}

/** A form that makes a key or a signing secret, and then shows it for the only time, on whichever page is open. */
export function CreateSecret({
  name,
  buttonLabel,
  onCreate,
  onDone,
  children,
}: CreateSecretProps): ReactElement {
  async function createAndShow(): Promise<void> {
    const secret = await onCreate();
    openDialog((close) => <SecretDialog name={name} secret={secret} onClose={close} />);
  }
  const create = useAction(buttonLabel, createAndShow, onDone);
  return (
    <Form className="panel padded stack" onSubmit={create.start}>
      <div className="inline-form">
        {children}
        <SubmitButton isBusy={create.isPending}>{buttonLabel}</SubmitButton>
      </div>
      <Problem error={create.error} />
    </Form>
  );
}
