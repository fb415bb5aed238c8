import { useMutation } from "@tanstack/react-query";
import type { ComponentProps, MouseEvent, ReactElement, ReactNode } from "react";
import { toast, toastError } from "./toast.tsx";

type FormProps = Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit(): void };

/** The browser checks the fields, and then leaves the sending to `onSubmit`. */
export function Form({ onSubmit, ...form }: FormProps): ReactElement {
  return (
    <form
      {...form}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    />
  );
}

interface SubmitProps {
  isBusy: boolean;
  danger?: boolean;
  children: ReactNode;
}

/** The second click of a double-click may land on a button that the first one brought up. */
export function isRepeatClick({ detail: clickCount }: MouseEvent): boolean {
  return clickCount > 1;
}

/** While busy it ignores presses without being `disabled`, which would throw the keyboard's focus away. */
export function SubmitButton({ isBusy, danger = false, children }: SubmitProps): ReactElement {
  return (
    <button
      type="submit"
      className={danger ? "danger" : "primary"}
      aria-disabled={isBusy}
      onClick={(event) => (isBusy || isRepeatClick(event)) && event.preventDefault()}
    >
      {children}
    </button>
  );
}

type ActionProps = Omit<ComponentProps<"button">, "onClick"> & {
  /** Resolves to what to tell the user. */
  action(): Promise<string>;
};

/** Acts at once, with no dialog, and only once for a double-click. */
export function ActionButton({ action, ...button }: ActionProps): ReactElement {
  const { isPending, mutate } = useMutation({
    mutationFn: action,
    onSuccess: toast,
    onError: (error) => toastError(error),
  });
  return (
    <button
      type="button"
      {...button}
      aria-disabled={isPending}
      onClick={(event) => isPending || isRepeatClick(event) || mutate()}
    />
  );
}
