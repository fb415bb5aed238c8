import { createStore } from "../ui/store.ts";
import { API_URL, IS_PORTAL } from "./addresses.ts";
import { deviceStorage, tabStorage } from "./storage.ts";

export interface Session {
  apiKey?: string;
  /** Why the last key was dropped, unless that was asked for. */
  notice?: string;
}

type TabMessage = { type: "key wanted" } | { type: "key offered" | "signed out"; apiKey: string };

/** Two deployments can share an origin, under different base paths. */
const STORAGE_NAME = `duecall key for ${API_URL}`;

const otherTabs = IS_PORTAL ? undefined : new BroadcastChannel(STORAGE_NAME);

/** Stands in the tab's storage once its key is dropped, so that it takes no other unasked, even on reload. */
const SIGNED_OUT = "";

export const session = createStore<Session>({
  apiKey: (tabStorage.getItem(STORAGE_NAME) ?? deviceStorage.getItem(STORAGE_NAME)) || undefined,
});

function wantsKey(): boolean {
  return !session.get().apiKey && tabStorage.getItem(STORAGE_NAME) !== SIGNED_OUT;
}

function tellOtherTabs(message: TabMessage): void {
  otherTabs?.postMessage(message);
}

/** The key is gone with the tab, unless it is to be remembered. */
export function signIn(apiKey: string, { remember } = { remember: false }): void {
  tabStorage.setItem(STORAGE_NAME, apiKey);
  if (remember) deviceStorage.setItem(STORAGE_NAME, apiKey);
  session.set({ apiKey });
}

/** A late refusal of an earlier key must not end the session of the present one. */
export function dropKey(apiKey: string, notice?: string): void {
  if (deviceStorage.getItem(STORAGE_NAME) === apiKey) deviceStorage.removeItem(STORAGE_NAME);
  if (session.get().apiKey !== apiKey) return;
  tabStorage.setItem(STORAGE_NAME, SIGNED_OUT);
  session.set({ notice });
}

export function signOut(): void {
  const { apiKey } = session.get();
  if (apiKey === undefined) return;
  deviceStorage.removeItem(STORAGE_NAME);
  dropKey(apiKey);
  tellOtherTabs({ type: "signed out", apiKey });
}

function signInFromLink(): void {
  const apiKey = new URLSearchParams(location.hash.slice(1)).get("key")?.trim();
  if (apiKey === undefined) return;
  // The portal stores nothing, so a reload needs the link.
  if (!IS_PORTAL) history.replaceState(null, "", location.pathname + location.search);
  if (apiKey !== "") signIn(apiKey);
}

function onTabMessage({ data: message }: MessageEvent<TabMessage>): void {
  const { apiKey } = session.get();
  if (message.type === "key wanted" && apiKey) tellOtherTabs({ type: "key offered", apiKey });
  if (message.type === "key offered" && wantsKey()) signIn(message.apiKey);
  if (message.type === "signed out") dropKey(message.apiKey);
}

/** Takes the key from a `#key=` link, or else from an open tab, so that "open in new tab" works. */
export function startSession(): void {
  signInFromLink();
  addEventListener("hashchange", signInFromLink);
  otherTabs?.addEventListener("message", onTabMessage);
  if (wantsKey()) tellOtherTabs({ type: "key wanted" });
}
