import { type ReactElement, useEffect } from "react";
import { createPortal } from "react-dom";
import { isRefusal } from "../api/client.ts";
import { session } from "../api/session.ts";
import { problemIn } from "../text/problems.ts";
import { Icon } from "./icon.tsx";
import { createStore, useStore } from "./store.ts";

const SHOWN_FOR_MS = 6000;

const success = createStore<{ text: string } | undefined>(undefined);
const failures = createStore<string[]>([]);
session.subscribe(() => failures.set([]));

/** The open dialogs, the topmost last. Nothing outside that one can be read or pressed. */
export const modals = createStore<HTMLElement[]>([]);

export function toast(text: string): void {
  success.set({ text });
}

/** It stays until it is dismissed. `action` names what was tried, if that is no longer on screen. */
export function toastError(error: Error, action?: string): void {
  const isCertain = isRefusal(error) || error.name !== "DuecallError";
  const lead = action === undefined ? "" : `“${action}” ${isCertain ? "failed" : "may have failed"}. `;
  failures.set([...new Set([...failures.get(), lead + problemIn(error).text])]);
}

function Failures(): ReactElement[] {
  const texts = useStore(failures);
  return texts.map((text) => (
    <div key={text} className="notice failure tone-bad" role="alert">
      {text}
      <button
        type="button"
        className="plain"
        aria-label="Dismiss"
        onClick={() => failures.set(texts.filter((other) => other !== text))}
      >
        <Icon name="close" />
      </button>
    </div>
  ));
}

export function Toast(): ReactElement {
  const message = useStore(success);
  const modal = useStore(modals).at(-1);
  useEffect(() => {
    if (!message) return;
    const timer = setTimeout(() => success.set(undefined), SHOWN_FOR_MS);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <div className="toast">
      {modal ? createPortal(<Failures />, modal) : <Failures />}
      {/* A screen reader announces changes only in a region that was there before. */}
      <div role="status">{message && <div className="notice tone-good">{message.text}</div>}</div>
    </div>
  );
}
