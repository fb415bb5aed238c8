import type { Step } from "./step.ts";

type FollowUp = { kind: string } & Record<string, unknown>;

/** Format 1 had a field for each kind of follow-up. */
interface OldTrigger {
  kind?: string;
  turn?: number;
  owesCallback?: true;
  spentTickets?: unknown[];
  newsStamps?: string[];
  owesCancel?: true;
  cancelScan?: { at: number; before?: string };
  erasure?: { at: number; endsAt: number };
}

function up(old: OldTrigger): object {
  const { owesCallback, spentTickets = [], newsStamps: _, owesCancel, cancelScan, erasure, ...trigger } = old;
  const followUps = spentTickets.map((ticket): FollowUp => ({ kind: "ticket", ticket }));
  if (owesCallback) followUps.push({ kind: "callback", turn: old.turn });
  if (owesCancel) followUps.push({ kind: "instance" });
  if (cancelScan) followUps.push({ kind: "cancel-runs", at: cancelScan.at, after: cancelScan.before });
  if (erasure) followUps.push({ kind: "erasure", at: erasure.endsAt });
  if (erasure && old.kind === "recurring" && erasure.at < erasure.endsAt)
    followUps.push({ kind: "erase-runs" });
  return { ...trigger, ...(followUps.length > 0 && { followUps }), ...(erasure && { isErased: true }) };
}

/** A running trigger can owe nothing but tickets. */
function down({ followUps, ...trigger }: { followUps?: FollowUp[] }): object {
  return { ...trigger, spentTickets: followUps?.map(({ ticket }) => ticket) };
}

export const followUps: Step = { format: 2, kind: "T", up, down };
