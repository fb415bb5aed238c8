import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Overview } from "../../../../shared/contract/replies.ts";
import { type Query, withQuery } from "../api/addresses.ts";
import { formatCount, formatMs } from "../text/quantities.ts";

interface TileProps {
  name: string;
  value: string;
  note: string;
  href: string;
  tone?: "warning" | "bad";
}

function Tile({ name, value, note, href, tone }: TileProps): ReactElement {
  return (
    <Link href={href} className="panel tile">
      <span className="muted">{name}</span> <strong className={tone && `${tone}-text`}>{value}</strong>{" "}
      <small>{note}</small>
    </Link>
  );
}

/** Rounded down, so that only a period with no failure at all reads 100%. */
function successRate(succeeded: number, attempts: number): string {
  return attempts === 0 ? "no attempts" : `${Math.floor((succeeded / attempts) * 1000) / 10}% of attempts`;
}

export function Totals({ overview: { buckets }, tag }: { overview: Overview; tag?: string }): ReactElement {
  const total = (name: "succeeded" | "failed" | "deadLetters" | "replayed" | "retries"): number =>
    buckets.reduce((sum, bucket) => sum + bucket[name], 0);
  const [succeeded, failed, deadLetters] = [total("succeeded"), total("failed"), total("deadLetters")];
  const [replayed, retries] = [total("replayed"), total("retries")];
  const attempts = (filters: Query = {}): string =>
    withQuery("/executions", { ...filters, tag, since: buckets[0]?.at });
  const lateness = buckets.flatMap(({ latenessP99Ms }) => latenessP99Ms ?? []);
  return (
    <div className="tiles">
      <Tile
        name="Succeeded"
        value={formatCount(succeeded)}
        note={successRate(succeeded, succeeded + failed)}
        href={attempts({ outcome: "succeeded" })}
      />
      <Tile
        name="Failed attempts"
        value={formatCount(failed)}
        note={`${formatCount(retries)} ${retries === 1 ? "retry" : "retries"} made`}
        href={attempts({ outcome: "failed" })}
        tone={failed > 0 ? "warning" : undefined}
      />
      <Tile
        name="Dead letters"
        value={formatCount(deadLetters)}
        note={replayed > 0 ? `${formatCount(replayed)} of them replayed since` : "failed, and not retried"}
        href={attempts({ deadLetterOnly: "true" })}
        tone={deadLetters > replayed ? "bad" : undefined}
      />
      <Tile
        name="Peak lateness"
        value={lateness.length === 0 ? "–" : formatMs(Math.max(...lateness))}
        note="highest 99th percentile"
        href={attempts()}
      />
    </div>
  );
}
