import { type ReactElement, type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { createPortal } from "react-dom";
import { type Action, useAction } from "./action.ts";
import { Form, SubmitButton } from "./form.tsx";
import { Icon } from "./icon.tsx";
import { Problem } from "./states.tsx";
import { modals } from "./toast.tsx";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open while it is mounted. The browser keeps focus inside, closes it on Escape and gives focus back. */
export function Dialog({ title, wide = false, onClose, children }: DialogProps): ReactElement {
  const ref = useRef<HTMLDialogElement>(null);
  const headingId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    if (!dialog) return;
    dialog.showModal();
    modals.set([...modals.get(), dialog]);
    return () => {
      modals.set(modals.get().filter((other) => other !== dialog));
      dialog.close();
      // The button that opened it may have gone with its row.
      if (dialog.contains(document.activeElement) || document.activeElement === document.body)
        document.querySelector("main")?.focus({ preventScroll: true });
    };
  }, []);
  // Outside the page, so that it inherits no style from the row or heading that opened it.
  return createPortal(
    <dialog ref={ref} className={wide ? "wide" : undefined} aria-labelledby={headingId} onClose={onClose}>
      <h2 id={headingId}>{title}</h2>
      {children}
      <button type="button" className="plain dismiss" aria-label="Close" onClick={onClose}>
        <Icon name="close" />
      </button>
    </dialog>,
    document.body,
  );
}

interface ChoiceProps extends DialogProps {
  confirmLabel: string;
  backLabel?: string;
  danger?: boolean;
  /** Its button does nothing yet. */
  isUnready?: boolean;
}

type AskProps = ChoiceProps & Pick<Action, "isPending" | "error"> & { onSubmit(): void };

function Ask(props: AskProps): ReactElement {
  const {
    confirmLabel,
    backLabel = "Go back",
    danger,
    isUnready = false,
    isPending,
    error,
    onSubmit,
    children,
    ...dialog
  } = props;
  return (
    <Dialog {...dialog}>
      <Form className="stack" onSubmit={onSubmit}>
        {children}
        <Problem error={error} />
        <footer className="actions">
          <button type="button" onClick={dialog.onClose}>
            {isPending ? "Close without waiting" : backLabel}
          </button>
          <SubmitButton isBusy={isPending || isUnready} danger={danger}>
            {confirmLabel}
          </SubmitButton>
        </footer>
      </Form>
    </Dialog>
  );
}

/** Stands beside the action's form, not in it, or its submit would be the form's too. */
export function ObjectionDialog({ action }: { action: Action }): ReactElement | null {
  const { objection, isPending, error, proceed, withdraw } = action;
  if (!objection) return null;
  const { title, confirmLabel, details } = objection.question;
  return (
    <Ask
      key={objection.id}
      {...{ title, confirmLabel, isPending, error }}
      danger
      onSubmit={proceed}
      onClose={withdraw}
    >
      {details}
    </Ask>
  );
}

interface ConfirmProps extends ChoiceProps {
  /** The dialog closes when this succeeds, shows the error when it fails, and asks again on an `Objection`. */
  onConfirm(): Promise<unknown>;
}

export function Confirm({ onConfirm, ...dialog }: ConfirmProps): ReactElement {
  const action = useAction(dialog.confirmLabel, onConfirm, dialog.onClose);
  const error = action.objection ? null : action.error;
  return (
    <>
      <Ask {...dialog} isPending={action.isPending} error={error} onSubmit={action.start} />
      <ObjectionDialog action={action} />
    </>
  );
}
