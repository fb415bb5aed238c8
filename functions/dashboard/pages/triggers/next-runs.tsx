import type { ReactElement } from "react";
import { useDisplayZone } from "../shell/preferences.ts";
import { formatTime, wallTimeIn } from "../text/times.ts";
import { RelativeTime, Time } from "../ui/time.tsx";

/** Where the clocks of the trigger's `zone` differ from the display's, both are shown. */
export function NextRuns({ times, zone }: { times: string[]; zone: string }): ReactElement {
  const displayZone = useDisplayZone();
  const differs = (at: string): boolean =>
    ![undefined, wallTimeIn(at, displayZone)].includes(wallTimeIn(at, zone));
  return (
    <ol className="runs" aria-label="Next runs">
      {/* Runs that wait for the same opening have one time. */}
      {[...new Set(times)].map((at) => {
        const count = times.filter((other) => other === at).length;
        return (
          <li key={at}>
            <Time at={at} full />
            <span className="muted">
              {count > 1 && `${count} runs `}
              <RelativeTime at={at} />
            </span>
            {differs(at) && (
              <span className="subline">
                {formatTime(Date.parse(at), "weekday", zone)} in {zone}
              </span>
            )}
          </li>
        );
      })}
    </ol>
  );
}
