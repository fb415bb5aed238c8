import { deviceStorage } from "../api/storage.ts";
import { LOCAL_ZONE } from "../text/times.ts";
import { createStore, type Store, useStore } from "../ui/store.ts";

/** The first choice is the default. */
function preference<const Choice extends string>(
  name: string,
  choices: [Choice, ...Choice[]],
): Store<Choice> {
  const storageName = `duecall ${name}`;
  const store = createStore(
    choices.find((choice) => choice === deviceStorage.getItem(storageName)) ?? choices[0],
  );
  store.subscribe(() => deviceStorage.setItem(storageName, store.get()));
  return store;
}

export const zonePreference = preference("zone", ["local", "utc"]);
export const themePreference = preference("theme", ["auto", "light", "dark"]);

export function useDisplayZone(): string {
  return useStore(zonePreference) === "utc" ? "UTC" : LOCAL_ZONE;
}

export function followThemePreference(): void {
  const apply = (): void => document.documentElement.setAttribute("data-theme", themePreference.get());
  themePreference.subscribe(apply);
  apply();
}
