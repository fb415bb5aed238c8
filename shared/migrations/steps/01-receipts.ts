import { type Gate, withUnsealedStarts } from "../../model/gate.ts";
import type { Step, StepContext } from "./step.ts";

interface OldLease {
  id: string;
  slots: number;
  unsent: number;
  reported: number;
  receipt?: string;
}

interface OldGate extends Pick<Gate, "total" | "recent" | "sealedThrough"> {
  leases: OldLease[];
}

type Report = [id: string, slots: number, unsent: number, startCount: number, ...starts: number[]];

function withReport(gate: OldGate, lease: OldLease, report: Report | undefined): OldGate {
  if (!report) return gate;
  const [, slots, unsent, reported, ...starts] = report;
  if (slots > lease.slots || reported < lease.reported) return gate;
  const updated = { ...lease, slots, unsent: Math.min(unsent, lease.unsent), reported, receipt: undefined };
  const leases = gate.leases.flatMap((other) =>
    other.id !== lease.id ? [other] : slots > 0 ? [updated] : [],
  );
  const unreported = starts.slice(Math.max(0, starts.length - (reported - lease.reported)));
  // What is sealed gets logged before the next write, so only a write may seal.
  const { total, recent } = withUnsealedStarts(
    gate as unknown as Gate,
    unreported.map((at) => [at, 1]),
  );
  return { ...gate, leases, total, recent };
}

/** Release 0.1 could report to a gate in a receipt, an item that the gate names. Its last starts may be only there. */
export const receipts: Step = {
  format: 2,
  kind: "G",
  alsoReads: ({ leases }: OldGate) => leases.flatMap(({ receipt }) => (receipt ? `R#${receipt}` : [])),
  up: (gate: OldGate, { others }: StepContext) =>
    gate.leases.reduce((told, lease) => {
      const receipt = others[`R#${lease.receipt}`] as { reports: Report[] } | undefined;
      const report = receipt?.reports.find(([id]) => id === lease.id);
      return withReport(told, lease, report);
    }, gate),
};
