import { type ComponentProps, Fragment, type ReactElement, type ReactNode, useEffect } from "react";
import { useLocationProperty } from "wouter/use-browser-location";
import { session } from "../api/session.ts";
import { isRepeatClick } from "./form.tsx";
import { createStore, useStore } from "./store.ts";

interface Opened {
  id: string;
  address: string;
  dialog: ReactNode;
}

const opened = createStore<Opened[]>([]);
session.subscribe(() => opened.set([]));

const currentAddress = (): string => location.pathname + location.search;

/**
 * The dialog is made once, so it acts on what the page showed at the press, and outlives a row that goes.
 * `close` closes no other. Leaving the address closes it too.
 */
export function openDialog(make: (close: () => void) => ReactNode): void {
  const id = crypto.randomUUID();
  const close = (): void => opened.set(opened.get().filter((other) => other.id !== id));
  opened.set([...opened.get(), { id, address: currentAddress(), dialog: make(close) }]);
}

export function OpenDialogs(): ReactNode {
  const address = useLocationProperty(currentAddress);
  useEffect(() => opened.set(opened.get().filter((each) => each.address === address)), [address]);
  return useStore(opened).map(({ id, dialog }) => <Fragment key={id}>{dialog}</Fragment>);
}

type DialogButtonProps = Omit<ComponentProps<"button">, "onClick"> & { dialog(close: () => void): ReactNode };

export function DialogButton({ dialog, ...button }: DialogButtonProps): ReactElement {
  return <button type="button" {...button} onClick={(event) => isRepeatClick(event) || openDialog(dialog)} />;
}
