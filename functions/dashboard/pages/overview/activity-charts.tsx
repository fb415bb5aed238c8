import type { ReactElement } from "react";
import type { Overview } from "../../../../shared/contract/replies.ts";
import { formatCount, formatMs, formatSeconds } from "../text/quantities.ts";
import { Chart, PLOT_HEIGHT, type Series } from "./chart.tsx";
import { axisTop, durationAxisTop } from "./chart-scale.ts";

const BAR_GAP = 0.24;
/** One failure among thousands of successes must still be seen. */
const LEAST_BAR_HEIGHT = 1.5;

function StackedBar({ series, index, top }: { series: Series[]; index: number; top: number }): ReactElement {
  let y = PLOT_HEIGHT;
  return (
    <>
      {series.map(({ name, colour, values }) => {
        const value = values[index];
        if (!value) return null;
        const height = Math.max(LEAST_BAR_HEIGHT, (value / top) * PLOT_HEIGHT);
        y -= height;
        return (
          <rect
            key={name}
            className={colour}
            x={index + BAR_GAP / 2}
            width={1 - BAR_GAP}
            y={y}
            height={height}
          />
        );
      })}
    </>
  );
}

export function AttemptsChart({
  overview: { buckets, bucketSeconds },
}: {
  overview: Overview;
}): ReactElement {
  const series: Series[] = [
    { name: "Succeeded", colour: "series-good", values: buckets.map(({ succeeded }) => succeeded) },
    {
      name: "Other failures",
      colour: "series-warning",
      values: buckets.map(({ failed, deadLetters }) => failed - deadLetters),
    },
    { name: "Dead letters", colour: "series-bad", values: buckets.map(({ deadLetters }) => deadLetters) },
  ];
  const most = Math.max(...buckets.map(({ succeeded, failed }) => succeeded + failed));
  const top = axisTop(most);
  return (
    <Chart
      title={`Attempts per ${bucketSeconds === 60 ? "minute" : formatSeconds(bucketSeconds)}`}
      times={buckets.map(({ at }) => at)}
      {...{ series, top }}
      blankText={most === 0 && "Nothing was sent in this period"}
      format={formatCount}
    >
      {buckets.map(({ at }, index) => (
        <StackedBar key={at} series={series} index={index} top={top} />
      ))}
    </Chart>
  );
}

/** A bucket with no sends breaks the line, and a point on its own is drawn as a short dash. */
function linePath(values: (number | null)[], top: number): string {
  return values
    .map((value, index) => {
      if (value === null) return "";
      const y = PLOT_HEIGHT * (1 - value / top);
      const startsLine = (values[index - 1] ?? null) === null;
      return startsLine ? `M${index + 0.25} ${y}h0.25` : `L${index + 0.5} ${y}`;
    })
    .join("");
}

export function LatenessChart({ overview: { buckets } }: { overview: Overview }): ReactElement {
  const series: Series[] = [
    {
      name: "99th percentile",
      colour: "series-faint",
      values: buckets.map((bucket) => bucket.latenessP99Ms),
    },
    { name: "Median", colour: "series-accent", values: buckets.map((bucket) => bucket.latenessP50Ms) },
  ];
  const top = durationAxisTop(Math.max(...buckets.map(({ latenessP99Ms }) => latenessP99Ms ?? 0)));
  return (
    <Chart
      title="Lateness"
      note="Rounded, without waits on a limit"
      times={buckets.map(({ at }) => at)}
      {...{ series, top }}
      blankText={buckets.every(({ latenessP50Ms }) => latenessP50Ms === null) && "Nothing to measure yet"}
      format={formatMs}
    >
      {series.map(({ name, colour, values }) => (
        <path key={name} className={`line ${colour}`} d={linePath(values, top)} />
      ))}
    </Chart>
  );
}
