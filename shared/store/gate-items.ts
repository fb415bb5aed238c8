import type { Backlog, BacklogState } from "../model/backlog.ts";
import { type Account, accountInFlight, type Gate } from "../model/gate.ts";
import { sum } from "../runtime/collections.ts";

/** A gate as its item holds it, under the names of format 1. Every write is billed by size, so accounts in flight are packed. */
export interface StoredGate extends Omit<Gate, "accounts" | "backlog"> {
  leases: (Account & { packed?: string })[];
  backlog?: StoredBacklog;
}

interface StoredBacklog extends Omit<Backlog, "id" | "state" | "drainer" | "lookRequests"> {
  episode: string;
  drainer?: { id: string; until: number };
  armedFor?: number;
  backupAt?: number;
  lookRequests?: number;
}

/** Only accounts with an id of this length, or a pool's, are packed. The owner of any other must find it as it was. */
export const ACCOUNT_ID_LENGTH = 8;

/** They travel as one account with all their slots, and each as `id.earlier.slots`, its end counted back from the last. */
function packed(accounts: Account[]): StoredGate["leases"] {
  const isPackable = ({ id, unsent }: Account): boolean => unsent === 0 && id.length <= ACCOUNT_ID_LENGTH;
  const inFlight = accounts.filter(isPackable);
  if (inFlight.length === 0) return accounts;
  const last = inFlight.reduce((latest, { until }) => Math.max(latest, until), 0);
  const texts = inFlight.map(
    ({ id, slots, until }) =>
      `${id}.${Math.floor(last - until).toString(36)}${slots === 1 ? "" : `.${slots}`}`,
  );
  const all = accountInFlight("", sum(inFlight.map(({ slots }) => slots)), last);
  return [...accounts.filter((account) => !isPackable(account)), { ...all, packed: texts.join(" ") }];
}

function unpacked(accounts: StoredGate["leases"]): Account[] {
  return accounts.flatMap(
    (account) =>
      account.packed?.split(" ").map((text) => {
        const [id = "", earlier = "0", slots = "1"] = text.split(".");
        return accountInFlight(id, Number(slots), account.until - Number.parseInt(earlier, 36));
      }) ?? account,
  );
}

function storedBacklog({ id, state, drainer, ...rest }: Backlog): StoredBacklog {
  return {
    ...rest,
    episode: id,
    drainer:
      drainer === undefined ? undefined : { id: drainer, until: state.name === "draining" ? state.until : 0 },
    armedFor: state.name === "armed" ? state.at : undefined,
    backupAt: state.name === "draining" ? state.backupAt : state.name === "resting" ? state.at : undefined,
  };
}

function stateOf({ drainer, armedFor = Infinity, backupAt = Infinity }: StoredBacklog): BacklogState {
  if (drainer?.until)
    return { name: "draining", until: drainer.until, backupAt: Math.min(backupAt, drainer.until) };
  if (backupAt < armedFor) return { name: "resting", at: backupAt };
  return armedFor < Infinity ? { name: "armed", at: armedFor } : { name: "stopped" };
}

function backlogOf(stored: StoredBacklog): Backlog {
  const { episode, drainer, armedFor: _, backupAt: __, lookRequests = 0, ...rest } = stored;
  return { ...rest, id: episode, state: stateOf(stored), drainer: drainer?.id, lookRequests };
}

export function toStoredGate({ accounts, backlog, ...gate }: Gate): StoredGate {
  return { ...gate, leases: packed(accounts), backlog: backlog && storedBacklog(backlog) };
}

export function fromStoredGate({ leases, backlog, ...stored }: StoredGate): Gate {
  return { ...stored, accounts: unpacked(leases), backlog: backlog && backlogOf(backlog) };
}
