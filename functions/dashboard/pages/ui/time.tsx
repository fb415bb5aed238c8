import { type ReactElement, useSyncExternalStore } from "react";
import { useDisplayZone } from "../shell/preferences.ts";
import { formatRelative } from "../text/quantities.ts";
import { formatTime, LOCAL_ZONE } from "../text/times.ts";
import { createStore } from "./store.ts";

const now = createStore(Date.now());
setInterval(() => document.hidden || now.set(Date.now()), 1000);

export function useHasPassed(at: string | null): boolean {
  return useSyncExternalStore(now.subscribe, () => at !== null && Date.parse(at) <= now.get());
}

function inBothZones(iso: string): string {
  return `${formatTime(Date.parse(iso), "full", LOCAL_ZONE)}\n${iso} (UTC)`;
}

export function Time({ at, full = false }: { at: string; full?: boolean }): ReactElement {
  const zone = useDisplayZone();
  const brief = new Date(at).getFullYear() === new Date().getFullYear() ? "thisYear" : "otherYear";
  return (
    <time dateTime={at} title={inBothZones(at)}>
      {formatTime(Date.parse(at), full ? "full" : brief, zone)}
    </time>
  );
}

export function RelativeTime({ at }: { at: string }): ReactElement {
  const text = useSyncExternalStore(now.subscribe, () => formatRelative(Date.parse(at), now.get()));
  return (
    <time dateTime={at} title={inBothZones(at)}>
      {text}
    </time>
  );
}

/** For a table cell: the time, and under it how long ago or from now. */
export function TimeAndAge({ at }: { at: string }): ReactElement {
  return (
    <>
      <Time at={at} />
      <span className="subline">
        <RelativeTime at={at} />
      </span>
    </>
  );
}

/** For a sentence: how long ago or from now, and the time in brackets. */
export function When({ at }: { at: string }): ReactElement {
  return (
    <>
      <RelativeTime at={at} /> (<Time at={at} />)
    </>
  );
}
